"""The options of `-analyze`, and the slots that they choose."""

from __future__ import annotations

from fastlog import QueryError, _plan
from fastlog.cli.condor.arguments import Arguments
from fastlog.cli.condor.request import STANDARD_WIDTH


class Analysis:
    def __init__(self) -> None:
        self.wanted = self.better = self.summary = self.reverse = self.verbose = False
        self.slotads: str | None = None
        self.machine: str | None = None
        self.constraint: str | None = None
        self.width = STANDARD_WIDTH

    @property
    def only_machine(self) -> str | None:
        return self.machine if self.constraint is None else None

    def take(self, args: Arguments) -> bool:
        better = any(args.matches(name, 2, suffixed=True) for name in ("better-analyze", "better-analyse"))
        if better or any(args.matches(name, 2, suffixed=True) for name in ("analyze", "analyse")):
            self.wanted, self.better = True, self.better or better
            for word in filter(None, (args.suffix or "").replace(":", ",").split(",")):
                if not ("summary".startswith(word) or "reverse".startswith(word)):
                    raise QueryError(f"{args.current}: only summary and reverse are supported")
                self.summary, self.reverse = self.summary or word[0] == "s", self.reverse or word[0] == "r"
        elif args.matches("reverse-analyze", 3):
            self.wanted = self.reverse = True
        elif args.matches("slotconstraint", 5) or args.matches("mconstraint", 2):
            self.constraint = args.value("an expression")
        elif args.matches("slotads", 2, suffixed=True):
            self.slotads = args.value("a file")
        elif args.matches("machine", 2):
            self.machine = args.value("the name of a machine or a slot")
        elif args.matches("verbose", 4):
            self.verbose = True
        else:
            return False
        return True

    def settle(self) -> None:
        """A constraint that is a full host name means that machine."""
        text = self.constraint or ""
        if self.machine is None and text.count(".") > 1 and all(c.isalnum() or c in "-.@_" for c in text):
            self.machine, self.constraint = text, None

    def steps(self) -> list[_plan.Step]:
        steps: list[_plan.Step] = []
        if self.machine is not None:
            steps.append(("guard", "Name == wanted || Machine == wanted", {"wanted": self.machine}))
        if self.constraint is not None:
            steps.append(("guard", self.constraint, {}))
        return steps

    def live_arguments(self) -> list[str]:
        """Like condor_q, fetch dynamic slots only if the machine or the constraint refers to them."""
        constraint = (self.constraint or "").lower()
        about_sorts = ("partitionableslot", "dynamicslot", "slottype", "dslotid")
        if "@" in (self.machine or "") or any(name in constraint for name in about_sorts):
            return []
        return ["-constraint", "DynamicSlot =!= true"]
