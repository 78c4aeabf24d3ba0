"""Writes the user's own expressions and relations as code, keeping the form that they gave them."""

from __future__ import annotations

from schur import tree
from schur.kernel.ring import Poly
from schur.proofs.code import as_matrix, atom, factor, total, transposed
from schur.proofs.conditioning import Moments
from schur.proofs.spelling import Phrase, Speller


class Expressions:
    def __init__(self, speller: Speller) -> None:
        self.speller = speller
        self.phrases: dict[tree.Expr, Phrase] = {}
        """The expressions of the line at hand. Parts are added before the whole."""
        self._kernels_values: dict[tree.Expr, Poly] = {}

    def code(self, expr: tree.Expr) -> str:
        return self.phrases[expr].code

    def matrix(self, expr: tree.Expr) -> str:
        return as_matrix(self.code(expr))

    def add(self, expr: tree.Expr, value: Poly, code: str = "") -> Phrase:
        """`code` is given for a moment, which the tree alone does not determine."""
        self._kernels_values[expr], value = value, self.speller.unfold(value)
        self.phrases[expr] = Phrase(code or self._write(expr, value), value)
        return self.phrases[expr]

    def _write(self, expr: tree.Expr, value: Poly) -> str:
        speller, code = self.speller, self.code
        match expr:
            case tree.Name(name=name) if speller.names.get(speller.sheet.variable(name)) == value:
                return speller.sheet.variable(name)
            case tree.Identity():
                return f"I({speller.size(expr.shape[0])})"
            case tree.Sum():
                return total([self._term(term) for term in expr.terms])
            case tree.Negative():
                return f"-{factor(code(expr.operand))}"
            case tree.Product():
                return f"{self._term(expr.left)}*{factor(code(expr.right))}"
            case tree.Scale():
                return f"{self._multiplier(expr.factor)}*{factor(code(expr.operand))}"
            case tree.Quotient():
                return f"{self._term(expr.operand)}*{self._inverse(expr.divisor)}"
            case tree.Transpose():
                return transposed(self.matrix(expr.operand))
            case tree.Power(exponent=-1):
                return self._inverse(expr.operand)
            case tree.Power():
                base = self._inverse if expr.exponent < 0 else self.matrix
                return f"{atom(as_matrix(base(expr.operand)))}**{abs(expr.exponent)}"
            case tree.Block():
                return speller.block([[code(entry) for entry in row] for row in expr.rows])
            case tree.Trace():
                return f"tr({self.matrix(expr.operand)})"
        return speller.say(value)

    def _term(self, expr: tree.Expr) -> str:
        """A leading minus sign needs no brackets."""
        return self.code(expr) if isinstance(expr, tree.Negative) else factor(self.code(expr))

    def _multiplier(self, expr: tree.Expr) -> str:
        return self.code(expr) if isinstance(expr, tree.Power) else atom(self.code(expr))

    def _inverse(self, expr: tree.Expr) -> str:
        inverse = self.speller.ring.apply("pinv", self._kernels_values[expr])
        return atom(self.speller.say(self.speller.unfold(inverse)))

    def statements(self, relation: tree.Relation, moments: Moments) -> list[str]:
        """Code for the first facts that the kernel reads in a relation, where it is the user's."""
        match relation:
            case tree.Compare(left, operator, right):
                if operator in ("<", "<="):
                    left, right = right, left
                sign = "==" if operator == "=" else ">="
                return [f"{self.matrix(left)} {sign} {self._side(right)}"]
            case tree.Law(mean=mean, covariance=covariance):
                return [
                    f"{moments.mean} == {self._side(mean)}",
                    f"{moments.covariance} == {self._side(covariance)}",
                ]
            case tree.Independent():
                return [f"{moments.covariance} == 0"]
            case tree.Is(operand, "psd" | "pd" | "nonnegative" | "positive"):
                return [f"{self.matrix(operand)} >= 0"]
            case tree.Is(operand, "symmetric"):
                return [f"{transposed(self.matrix(operand))} == {self.code(operand)}"]
        return []

    def _side(self, expr: tree.Expr) -> str:
        return "0" if isinstance(expr, tree.Zero) else self.code(expr)
