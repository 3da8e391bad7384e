"""One ad in each ClassAd syntax. An ad maps names to values that print as long-form text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from html import escape

Ad = dict[str, object]

_KINDS = re.compile(
    r'(?P<integer>-?\d+)|(?P<real>-?\d+\.\d+)|(?P<boolean>true|false)|(?P<undefined>undefined)|"(?P<string>[^"]*)"'
    r"|\[ (?P<ad>.*) \]|(?P<expression>.*)"
)


def _classify(value: str) -> tuple[str, str]:
    match = _KINDS.fullmatch(value)
    return match.lastgroup, match[match.lastgroup]


def _members(nested: str) -> list[list[str]]:
    return [member.split(" = ") for member in nested.split("; ") if member]


def long_form(ad: Ad, order: Iterable[str] | None = None) -> str:
    return "".join([f"{name} = {ad[name]}\n" for name in order or ad])


def new_form(ad: Ad) -> str:
    return "[ " + "; ".join([f"{name} = {value}" for name, value in ad.items()]) + " ]\n"


def json_form(ad: Ad) -> str:
    return (
        "{\n" + ",\n".join([f'  "{name}": {_json_value(str(value))}' for name, value in ad.items()]) + "\n}\n"
    )


def xml_form(ad: Ad) -> str:
    lines = [f'    <a n="{name}">{_xml_value(str(value))}</a>\n' for name, value in ad.items()]
    return f"<c>\n{''.join(lines)}</c>\n"


@lru_cache(maxsize=4096)
def _json_value(value: str) -> str:
    kind, text = _classify(value)
    if kind == "ad":
        return "{ " + ", ".join(f'"{name}": {_json_value(inner)}' for name, inner in _members(text)) + " }"
    if kind == "expression":
        return f'"\\/Expr({json.dumps(text)[1:-1]})\\/"'
    return "null" if kind == "undefined" else value


@lru_cache(maxsize=4096)
def _xml_value(value: str) -> str:
    kind, text = _classify(value)
    if kind == "ad":
        return (
            "<c>"
            + "".join(f'<a n="{name}">{_xml_value(inner)}</a>' for name, inner in _members(text))
            + "</c>"
        )
    if kind == "boolean":
        return f'<b v="{text[0]}"/>'
    if kind == "undefined":
        return "<un/>"
    return f"<{kind[0]}>{escape(text, quote=False)}</{kind[0]}>"
