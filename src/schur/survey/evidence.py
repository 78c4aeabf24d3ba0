"""Checks a companion, and the formulas of its page, afresh. No verdict comes from a stored file."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from schur.errors import SourceError
from schur.library.entry import Entry
from schur.library.page import read_page
from schur.results import FileResult, Verdict

if TYPE_CHECKING:
    from schur.printed import PageResult
    from schur.tree import FactBasis, Statement

Kind = TypeVar("Kind", bound="Statement")


@dataclass(frozen=True)
class Evidence:
    result: FileResult
    source: str
    """The companion's text."""
    printed: PageResult | None = None
    facts: tuple[str, ...] = ()
    """The labels of the page's facts."""

    @property
    def verdict(self) -> Verdict:
        """A page with a wrong formula is not proved, whatever its companion is."""
        return (self.printed or self.result).verdict

    @property
    def error(self) -> SourceError | None:
        return (self.printed or self.result).error

    @property
    def lemmas(self) -> list[str]:
        """The theorems that the certificate applies."""
        return sorted({lemma for claim in self.result.claims for lemma in claim.lemmas})

    @property
    def theorems(self) -> list[str]:
        """The theorems that the companion names, whether or not the certificate needs them."""
        from schur.tree import Use

        named = [name for basis in self.bases if basis.kind == "theorem" for name in basis.names]
        return list(dict.fromkeys([*(use.theorem_id for use in self.statements(Use)), *named]))

    @property
    def rules(self) -> list[str]:
        return sorted({rule for claim in self.result.claims for rule in claim.rules})

    @property
    def bases(self) -> list[FactBasis]:
        from schur.tree import FactBasis

        return self.statements(FactBasis)

    @property
    def cited_facts(self) -> list[str]:
        """The facts with nothing formal behind them."""
        kinds = dict.fromkeys(self.facts, "cited") | {b.label: b.kind for b in self.bases}
        return [label for label, kind in kinds.items() if kind == "cited"]

    def statements(self, kind: type[Kind]) -> list[Kind]:
        from schur.tree import walk

        nodes = walk(self.result.program) if self.result.program else ()
        return [node for node in nodes if isinstance(node, kind)]


def gather_evidence(folder: Path, entry: Entry) -> Evidence:
    # Imported here, since a library without companions needs none of the prover.
    from schur.checking import check
    from schur.printed import check_printed

    companion = folder / entry.companion
    result = check(companion)
    source = companion.read_text(encoding="utf-8-sig") if result.program else ""
    if not entry.page:
        return Evidence(result, source)
    page = read_page(folder / entry.page)
    facts = tuple(fact.label for fact in page.facts)
    return Evidence(result, source, check_printed(page, result), facts)
