"""What each step of a proof rests on: what the page cites, beside what the certificate uses."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from schur.library.evidence import Evidence
from schur.library.page import Page, Passage
from schur.library.tags import mentioned, tagged


@dataclass(frozen=True)
class Support:
    """`cited` and `used` hold labels of facts and steps."""

    step: Passage
    cited: tuple[str, ...]
    used: tuple[str, ...] = ()
    uncited_lemmas: tuple[str, ...] = ()


def supports(page: Page, evidence: Evidence | None, resolve: Callable[[str], str]) -> list[Support]:
    """One for each step. `resolve` gives the id for which a link's target stands."""
    above = {fact.label for fact in page.facts}
    formal = _FormalSide(page, evidence, resolve) if evidence else None
    found = []
    for step in page.steps:
        labels = dict.fromkeys((*tagged(step), *mentioned(step)))
        cited = tuple(label for label in labels if label in above)
        found.append(formal.support(step, cited) if formal else Support(step, cited))
        above.add(step.label)
    return found


class _FormalSide:
    def __init__(self, page: Page, evidence: Evidence, resolve: Callable[[str], str]) -> None:
        self._claims = evidence.result.claims
        self._resolve = resolve
        self._step_of_line = {claim.line: claim.step for claim in self._claims}
        self._theorems = {fact.label: set(map(resolve, fact.links)) for fact in page.facts}
        self._rules: dict[str, set[str]] = {label: set() for label in self._theorems}
        for basis in evidence.bases:
            behind = self._rules if basis.kind == "rule" else self._theorems
            behind.get(basis.label, set()).update(basis.names)

    def support(self, step: Passage, cited: tuple[str, ...]) -> Support:
        claims = [claim for claim in self._claims if claim.step == step.label]
        lemmas = {lemma for claim in claims for lemma in claim.lemmas}
        rules = {rule for claim in claims for rule in claim.rules}
        earlier = {self._step_of_line.get(line, "") for claim in claims for line in claim.rests_on}
        facts = [label for label in cited if label in self._theorems]
        uncited = lemmas.difference(
            map(self._resolve, step.links), *(self._theorems[label] for label in facts)
        )
        used = [f for f in facts if self._theorems[f] & lemmas or self._rules[f] & rules]
        used += [label for label, theorems in self._theorems.items() if theorems & uncited]
        used += sorted(earlier - {"", step.label})
        return Support(step, cited, tuple(used), tuple(sorted(uncited)))
