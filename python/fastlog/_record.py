"""A base for typed data that, unlike `dataclasses`, takes no time to import."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing_extensions import dataclass_transform

    @dataclass_transform(kw_only_default=True)
    class Record: ...

else:
    from types import SimpleNamespace as Record


def plain(value: object) -> object:
    """Records as dicts, with their fields in the order of their declaration."""
    if isinstance(value, Record):
        return {name: plain(getattr(value, name)) for name in type(value).__annotations__}
    return [*map(plain, value)] if isinstance(value, list) else value
