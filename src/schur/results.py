"""What checking a file found. The terminal, the JSON and the report are views of these."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from schur.errors import SourceError
    from schur.exact import Counterexample
    from schur.tree import Claim, Program

Verdict = Literal["error", "refuted", "unknown", "proved"]
WORST_FIRST: tuple[Verdict, ...] = ("error", "refuted", "unknown", "proved")


@dataclass(frozen=True)
class ClaimResult:
    claim: Claim
    verdict: Verdict
    step: str = ""
    """The label of the page's step, or "" for the statement."""
    reason: str = ""
    """Unless proved: why, in a sentence."""
    goal: str = ""
    """If unknown: what is left to prove, in the claim language."""
    counterexample: Counterexample | None = None
    witnessed: bool = False
    """If proved: whether an instance that satisfies the hypotheses was found."""
    rules: tuple[str, ...] = ()
    """If proved: the kernel rules that it rests on."""
    lemmas: tuple[str, ...] = ()
    """If proved: the ids of the theorems that its certificate applies."""
    rests_on: tuple[int, ...] = ()
    """If proved: the lines of the earlier claims that its certificate uses."""
    derived: bool = False
    """Whether `claim` is the answer to a `derive` line."""
    symbols: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    """If it was stated in SymPy: the symbol of each name."""

    @property
    def line(self) -> int:
        return self.claim.line

    def written(self, form: str = "text") -> str:
        """The claim as `text`, `latex`, or `sympy` or `numpy` source."""
        from schur.language import code, text, typeset

        printers: dict[str, Callable[[Any], str]] = {
            "text": text.to_text,
            "latex": typeset.to_latex,
            "sympy": code.to_sympy_code,
            "numpy": code.to_numpy,
        }
        return "\n".join(map(printers[form], self.claim.relations))

    def to_sympy(self) -> Any:
        """The claim as a SymPy relation, or as a `schur.symbolic.Law`."""
        from schur.symbolic import to_sympy

        return to_sympy(self.claim, self.symbols)

    def substitution(self) -> dict[Any, Any]:
        """The counterexample in SymPy's numbers and matrices, for `xreplace`; empty without one."""
        from schur.symbolic import substitution

        example = self.counterexample
        return substitution(example.dims, example.values, self.symbols) if example else {}

    def __str__(self) -> str:
        from schur.views import claim_text

        return claim_text(self)

    def _repr_html_(self) -> str:
        from schur.notebook import claim_html

        return str(claim_html(self))


@dataclass(frozen=True)
class FileResult:
    path: str
    claims: tuple[ClaimResult, ...] = ()
    error: SourceError | None = None
    program: Program | None = field(default=None, repr=False)
    """The tree that was checked: each `derive` is replaced by the claim that answers it."""
    certificate: Mapping[str, Any] | None = field(default=None, repr=False)
    seconds: float = field(default=0.0, compare=False)

    @property
    def verdict(self) -> Verdict:
        if self.error or not self.claims:
            return "error"
        return min((claim.verdict for claim in self.claims), key=WORST_FIRST.index)

    def __str__(self) -> str:
        from schur.views import file_text

        return file_text(self)

    def _repr_html_(self) -> str:
        from schur.notebook import file_html

        return str(file_html(self))
