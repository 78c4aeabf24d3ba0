"""What checking an implementation found, regime by regime."""

from dataclasses import dataclass
from textwrap import indent
from typing import Any, Literal

from schur.testing.cases import Case

LONGEST_SHOWN = 2500


@dataclass(frozen=True)
class Failure:
    """The smallest case that was found with a wrong answer, or with a refusal."""

    kind: Literal["wrong", "refused"]
    message: str
    case: Case
    code: str
    """Statements to paste into a test. They need `import numpy as np`."""
    worst: str
    """The message of the case, of any size, that was furthest from its answer."""


@dataclass(frozen=True)
class RegimeReport:
    regime: str
    right: int = 0
    wrong: int = 0
    refused: int = 0
    failures: tuple[Failure, ...] = ()
    skipped: bool = False
    may_refuse: bool = False

    @property
    def verdict(self) -> str:
        if self.skipped:
            return "out of scope"
        if self.wrong:
            return "wrong"
        if self.refused:
            return "refused"
        return "right" if self.right else "no instances"

    @property
    def passed(self) -> bool:
        return not self.wrong and (self.may_refuse or not self.refused)

    def to_json(self) -> dict[str, Any]:
        failures = [_fields(each, "kind", "message", "worst", "code") for each in self.failures]
        return _fields(self, "regime", "verdict", "right", "wrong", "refused") | {
            "failures": failures
        }


def _fields(record: object, *names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}


@dataclass(frozen=True)
class Report:
    heading: str
    regimes: tuple[RegimeReport, ...]
    hint: str = ""
    """Shown last, if ordinary cases fail."""

    def __getitem__(self, regime: str) -> RegimeReport:
        return {each.regime: each for each in self.regimes}[regime]

    @property
    def passed(self) -> bool:
        """A run in which no answer was compared does not pass."""
        answered = any(each.right for each in self.regimes)
        return answered and all(each.passed for each in self.regimes)

    def __str__(self) -> str:
        lines = [f"{self.heading}: {'passed' if self.passed else 'FAILED'}", ""]
        lines.append(f"  {'regime':<16}{'right':>6}{'wrong':>7}{'refused':>9}")
        for each in self.regimes:
            counts = "" if each.skipped else f"{each.right:>6}{each.wrong:>7}{each.refused:>9}"
            lines.append(f"  {each.regime:<16}{counts:<22}  {each.verdict}")
        if not any(each.right or each.wrong for each in self.regimes):
            lines += ["", "No answer was compared: no instance was found, or each was refused."]
        for each in self.regimes:
            for failure in each.failures:
                code = failure.code
                if len(code) > LONGEST_SHOWN:
                    code = "# The case is too long to show: the report's `code` has it."
                lines += ["", f"{each.regime}, {failure.kind}: {failure.message}"]
                lines.append(indent(code, "    "))
                if failure.worst != failure.message:
                    lines.append(f"  In the worst case, {failure.worst}")
        if self.hint and not self["ordinary"].passed:
            lines += ["", self.hint]
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        return {"passed": self.passed, "regimes": [each.to_json() for each in self.regimes]}
