"""A proof retold line by line beside its file, as code for SymPy to check."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from schur import tree
from schur.kernel.faults import Unsupported
from schur.proofs.narration import Narrator
from schur.proofs.sheet import Sheet
from schur.proofs.spelling import Speller
from schur.proofs.trace import Bound, watch
from schur.proofs.unfolding import Unfolder
from schur.results import FileResult


@dataclass(frozen=True)
class Passage:
    """What the derivation does for one line of the file."""

    step: str
    line: int
    text: str
    code: str
    rules: tuple[str, ...]
    """The kernel rules that it takes on trust. All else in `code` is checked by expansion."""


@dataclass(frozen=True)
class Derivation:
    passages: tuple[Passage, ...]

    def of_step(self, label: str) -> tuple[Passage, ...]:
        """The label "" is that of the model and the statement."""
        return tuple(passage for passage in self.passages if passage.step == label)


def derivation(result: FileResult) -> Derivation:
    if result.verdict != "proved" or not (result.program and result.certificate):
        raise ValueError("only a file that is proved has a derivation")
    try:
        return _derive(result.program, result.certificate, abbreviate=True)
    except Unsupported:  # Written out, the names swell past the kernel's limits.
        return _derive(result.program, result.certificate, abbreviate=False)


def _derive(program: tree.Program, certificate: Mapping[str, Any], abbreviate: bool) -> Derivation:
    ledger, visits = watch(program, certificate)
    sheet = Sheet(_names(program))
    facts = {entry.fact for entry in ledger.journal}
    events = (e for v in reversed(visits) if isinstance(v.statement, tree.Let) for e in v.events)
    lets = {event.value: event.name for event in events if isinstance(event, Bound)}
    narrator = Narrator(Speller(sheet, Unfolder(ledger, abbreviate), facts, lets))
    for visit in visits:
        narrator.visit(visit)
    return Derivation(
        tuple(
            Passage(part.step, part.line, part.text, code, tuple(sorted(part.rules)))
            for part, code in sheet.finish()
            if part.text or code
        )
    )


def _names(program: tree.Program) -> set[str]:
    names: set[str] = set()
    for node in program.nodes:
        names.update(node.names if isinstance(node, tree.Dims) else [getattr(node, "name", "")])
    return names
