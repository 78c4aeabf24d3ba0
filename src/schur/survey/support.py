"""What each step of a proof rests on: what the page cites, beside what the certificate uses."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from schur.library.page import Page, Passage
from schur.library.tags import mentioned, tagged
from schur.survey.evidence import Evidence


@dataclass(frozen=True)
class Support:
    """`cited`, `used` and `uncited_steps` hold labels of facts and steps."""

    step: Passage
    cited: tuple[str, ...]
    used: tuple[str, ...] = ()
    uncited_steps: tuple[str, ...] = ()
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


class _Grounds(NamedTuple):
    kind: Literal["step", "theorem", "rule"]
    name: str


class _FormalSide:
    """Takes the steps in order. To cite a step is to cite all that it cites and needs."""

    def __init__(self, page: Page, evidence: Evidence, resolve: Callable[[str], str]) -> None:
        self._claims = evidence.result.claims
        self._resolve = resolve
        self._step_of_line = {claim.line: claim.step for claim in self._claims}
        self._facts = {fact.label: self._linked(fact) for fact in page.facts}
        for basis in evidence.bases:
            if basis.kind != "cited" and basis.label in self._facts:
                self._facts[basis.label] |= {_Grounds(basis.kind, name) for name in basis.names}
        self._steps: dict[str, set[_Grounds]] = {}

    def support(self, step: Passage, cited: tuple[str, ...]) -> Support:
        needed = self._needed(step.label)
        brought = self._facts | self._steps
        covered = self._linked(step).union(*(brought[label] for label in cited))
        # What comes through an uncited step is that step's business: only the step is named.
        for label in reversed(self._steps):
            if _Grounds("step", label) in needed - covered:
                covered |= self._steps[label] - {_Grounds("step", label)}
        uncited = sorted(grounds for grounds in needed - covered if grounds.kind != "rule")
        steps = tuple(name for kind, name in uncited if kind == "step")
        lemmas = tuple(name for kind, name in uncited if kind == "theorem")
        used = [
            label
            for label, grounds in self._facts.items()
            if grounds.intersection(needed if label in cited else uncited)
        ]
        # A step is also used if a lemma that it applied is needed here, and not cited afresh.
        own = self._linked(step).union(*(self._facts.get(label, ()) for label in cited))
        inherited = {grounds for grounds in needed - own if grounds.kind == "theorem"}
        used += [
            label
            for label in (*cited, *steps)
            if _Grounds("step", label) in needed or inherited & self._steps.get(label, set())
        ]
        self._steps[step.label] = covered | needed | {_Grounds("step", step.label)}
        return Support(step, cited, tuple(used), steps, lemmas)

    def _needed(self, label: str) -> set[_Grounds]:
        """An induction may rest on the claims of later steps, which a page cannot cite."""
        needed: set[_Grounds] = set()
        for claim in (claim for claim in self._claims if claim.step == label):
            steps = {self._step_of_line[line] for line in claim.rests_on} & self._steps.keys()
            needed.update(_Grounds("step", step) for step in steps)
            needed.update(_Grounds("theorem", lemma) for lemma in claim.lemmas)
            needed.update(_Grounds("rule", rule) for rule in claim.rules)
        return needed

    def _linked(self, passage: Passage) -> set[_Grounds]:
        return {_Grounds("theorem", self._resolve(link)) for link in passage.links}
