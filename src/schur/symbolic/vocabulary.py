"""What the claim language has and SymPy lacks: two inverses, some predicates, and a law."""

from __future__ import annotations

from typing import Any, NamedTuple

import sympy as sp

psd = sp.Predicate("psd")
idempotent = sp.Predicate("idempotent")
full_column_rank = sp.Predicate("full_column_rank")
full_row_rank = sp.Predicate("full_row_rank")
nonzero = sp.Predicate("nonzero_matrix")


class Law(NamedTuple):
    mean: Any
    cov: Any


class _InertInverse(sp.MatrixExpr):
    """SymPy cancels it against nothing, and evaluates it only on an explicit matrix."""

    exponent: str
    method: str

    @property
    def shape(self) -> tuple[Any, Any]:
        return self.args[0].shape[::-1]

    def doit(self, **hints: Any) -> Any:
        operand = self.args[0].doit(**hints)
        if isinstance(operand, sp.MatrixBase):
            return getattr(operand, self.method)()
        return type(self)(operand)

    def _latex(self, printer: Any) -> str:
        base = printer._print(self.args[0])
        if not isinstance(self.args[0], sp.MatrixSymbol):
            base = rf"\left({base}\right)"
        return f"{{{base}}}^{{{self.exponent}}}"


class inv(_InertInverse):
    """An inverse that stays as written, so that it must be shown to exist."""

    exponent, method = "-1", "inv"


class pinv(_InertInverse):
    """The Moore-Penrose inverse."""

    exponent, method = "+", "pinv"
