"""What checking a page found: one result for each link of each printed relation."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, get_args

from schur.results import WORST_FIRST, FileResult, Verdict

if TYPE_CHECKING:
    from schur.errors import SourceError
    from schur.exact import Counterexample
    from schur.library.markup import Formula

Status = Literal["proved", "refuted", "undecided", "unreadable", "set aside", "outside"]
STATUSES: tuple[Status, ...] = get_args(Status)
_VERDICTS: dict[Status, Verdict] = {
    "proved": "proved",
    "refuted": "refuted",
    "undecided": "unknown",
    "unreadable": "unknown",
}


@dataclass(frozen=True)
class PrintedResult:
    formula: Formula
    step: str
    """The label of the page's step, or "" for the statement and the facts."""
    link: str
    """The LaTeX of this link of the formula."""
    line: int
    """The page's line on which the link stands."""
    status: Status
    reason: str = ""
    supposing: tuple[str, ...] = ()
    """The companion's local suppositions under which it was checked."""
    bound_to: str = ""
    """For a formula that is printed bare: the expression or law that it should be."""
    counterexample: Counterexample | None = None

    @property
    def verdict(self) -> Verdict | None:
        """None if it is set aside or outside the language."""
        return _VERDICTS.get(self.status)

    @property
    def fails(self) -> bool:
        return self.verdict not in ("proved", None)


@dataclass(frozen=True)
class PageResult:
    path: str
    companion: FileResult
    relations: tuple[PrintedResult, ...] = ()
    skipped: tuple[str, ...] = ()
    """The headings of sections whose formulas are not checked."""
    error: SourceError | None = None
    seconds: float = field(default=0.0, compare=False)

    @property
    def coverage(self) -> dict[Status, int]:
        return {status: sum(r.status == status for r in self.relations) for status in STATUSES}

    @property
    def verdict(self) -> Verdict:
        """The companion needs no claims of its own, but something must have been checked."""
        verdicts = [claim.verdict for claim in self.companion.claims]
        verdicts += [result.verdict for result in self.relations if result.verdict]
        return "error" if self.error else min(verdicts, key=WORST_FIRST.index, default="error")
