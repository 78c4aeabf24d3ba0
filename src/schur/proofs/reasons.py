"""Retells the kernel's small steps of algebra as one combination of facts that have names."""

from __future__ import annotations

import re
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from schur.kernel.ledger import Entry
from schur.kernel.ring import Poly
from schur.kernel.rules import Fact
from schur.proofs.code import as_matrix, atom, factor, quoted, total, transposed
from schur.proofs.combinations import Term, merge, substitutions
from schur.proofs.sheet import Line
from schur.proofs.spelling import Speller
from schur.tree import SCALAR

MAX_INLINED_TERMS = 5
"""A step that needs more gets a line of its own before others build on it."""


@dataclass(frozen=True)
class Reason:
    """A sum of semidefinite parts, as code, and of multiples of equations."""

    squares: tuple[str, ...] = ()
    terms: tuple[Term, ...] = ()


class Reasons:
    def __init__(self, speller: Speller) -> None:
        self.speller, self.sheet, self.unfold = speller, speller.sheet, speller.unfold
        self.known: dict[Fact, str] = {}
        """The variable of each fact in sight."""
        self._reasons: dict[Entry, Reason] = {}

    def follow(self, entry: Entry) -> None:
        """Takes in one application of a rule of algebra."""
        fact = self.unfold.fact(entry.fact)
        if self._cite(fact) is not None:
            return
        premises = [argument for argument in entry.arguments if isinstance(argument, Entry)]
        if (reason := self._by_algebra(entry, fact, premises)) is not None:
            self._reasons[entry] = reason
        else:
            self._prepare(entry)
            self.grant(fact, entry.reason, list(map(self.variable, premises)))

    def _by_algebra(self, entry: Entry, fact: Fact, premises: list[Entry]) -> Reason | None:
        """None if the rule is one that SymPy cannot check by expanding."""
        if same := [premise for premise in premises if self.unfold.fact(premise.fact) == fact]:
            return self._of(same[0])
        match entry.reason:
            case "blocks" if fact.poly.side in self.unfold.cuts:
                return Reason()
            case "combination":
                terms = [term for part in entry.arguments for term in self._multiple(*part)]
                return Reason(terms=merge(terms, self.unfold))
            case "transpose":
                terms = [term.transposed() for term in self._of(premises[0]).terms]
                return Reason(terms=merge(terms, self.unfold))
            case "squares":
                return Reason(tuple(filter(None, (self._square(*p) for p in entry.arguments))))
            case "rewrite":
                before, gap = map(self._of, premises)
                return Reason(before.squares, merge([*before.terms, *gap.terms], self.unfold))
        return None

    def _prepare(self, entry: Entry) -> None:
        """Keeps the shape of an argument about null vectors, which expansion would blur."""
        match entry.reason, entry.arguments:
            case "penrose", (matrix, 0):
                self.speller.name_null_space(matrix)
            case "vanishing", (middle, w, opposite):
                fact = self.unfold.fact(opposite.fact)
                if fact.poly.terms and fact not in self.known:
                    p, w = (
                        as_matrix(self.speller.say(self.unfold(a))) for a in (middle.fact.poly, w)
                    )
                    statement = f"-{transposed(w)}*{atom(p)}*{atom(w)} >= 0"
                    self.prove(fact, statement, opposite, optional=True)

    def grant(self, fact: Fact, rule: str, premises: list[str]) -> None:
        """A fact that rests on a kernel rule, and not on expansion."""
        arguments = ", ".join([quoted(rule), self.speller.statement(fact), *filter(None, premises)])
        self.record(fact, f"by_rule({arguments})", optional=True, rule=rule)

    def prove(
        self, fact: Fact, statement: str, proof: Entry | None, optional: bool, remark: str = ""
    ) -> str:
        by = self._code(self._of(proof)) if proof else ""
        code = f"prove({statement}, by={by})" if by else f"prove({statement})"
        return self.record(fact, code, optional, remark)

    def record(
        self, fact: Fact, code: str, optional: bool, remark: str = "", rule: str = ""
    ) -> str:
        variable = self.sheet.fresh(
            self.speller.name_for(fact) or f"line_{self.sheet.paragraphs[-1].line}"
        )
        self.known.setdefault(fact, variable)
        return self.sheet.write(Line(variable, code, optional, remark, rule))

    def shorten(self, proof: Entry | None) -> None:
        """If putting in what an earlier equation says of one matrix is enough, says just that."""
        if not proof or proof.fact.kind != "zero" or len(self._of(proof).terms) < 2:
            return
        ways = [self._of(proof).terms]
        for fact, variable in reversed(self.known.items()):
            if fact.kind == "zero":
                ways += substitutions(proof.fact.poly, variable, fact.poly, self.unfold)
        self._reasons[proof] = Reason(terms=min(ways, key=len))

    def needs_facts(self, proof: Entry | None) -> bool:
        return proof is not None and self._of(proof) != Reason()

    def variable(self, entry: Entry) -> str:
        """The name of an entry's fact, which is proved on a line of its own if it has none yet."""
        fact = self.unfold.fact(entry.fact)
        if not fact.poly.terms and fact.kind == "zero":
            return ""
        if fact not in self.known:
            self.prove(fact, self.speller.statement(fact), entry, optional=True)
        return self.known[fact]

    def _of(self, entry: Entry) -> Reason:
        cited = self._cite(self.unfold.fact(entry.fact))
        if cited is not None:
            return cited
        return self._reasons[entry] if entry in self._reasons else self._of(entry.arguments[0])

    def _cite(self, fact: Fact) -> Reason | None:
        """The reason for a fact that has a name already, up to a sign and a transpose."""
        if not fact.poly.terms:
            return Reason()
        if fact.kind == "psd":
            return Reason((self.known[fact],)) if fact in self.known else None
        for flipped, sign in product((False, True), (1, -1)):
            poly = (fact.poly.T if flipped else fact.poly) * sign
            if variable := self.known.get(Fact("zero", poly)):
                left, right = map(self.unfold.ring.identity, poly.shape)
                term = Term(left * sign, variable, poly, right)
                return Reason(terms=(term.transposed() if flipped else term,))
        return None

    def _multiple(self, left: Poly, premise: Entry, right: Poly) -> list[Term]:
        terms = self._of(premise).terms
        scales = premise.fact.poly.shape[0] != left.shape[1]
        if len(terms) > MAX_INLINED_TERMS or scales and any(t.value.shape != SCALAR for t in terms):
            self.variable(premise)
            terms = self._of(premise).terms
        left, right = self.unfold(left), self.unfold(right)
        if scales:
            return [Term(left * (t.left @ t.right), t.equation, t.value, right) for t in terms]
        return [Term(left @ t.left, t.equation, t.value, t.right @ right) for t in terms]

    def _square(
        self, weight: Fraction, factors: tuple[Entry, ...], middle: Entry | None, w: Poly
    ) -> str:
        w = self.unfold(w)
        if not (weight and w.terms):
            return ""
        times = [self.speller.say(w.ring.number(weight))] if weight != 1 else []
        times += map(self.variable, factors)
        inner = [self.variable(middle)] if middle else []
        if inner and not times and _is_identity(w):
            return inner[0]
        weights = [f"times=[{', '.join(times)}]"] if times else []
        return f"square({', '.join([as_matrix(self.speller.say(w)), *inner, *weights])})"

    def _code(self, reason: Reason) -> str:
        parts = [*reason.squares, *map(self._product, reason.terms)]
        return total(sorted(parts, key=lambda part: part[0] == "-")) if parts else ""

    def _product(self, term: Term) -> str:
        left, right, sign = term.left, term.right, 1
        if len(right.terms) == 1:  # Its number reads better in front.
            (coefficient,) = right.terms.values()
            left, right = left * coefficient, right * (1 / Fraction(coefficient))
        if all(c < 0 for c in right.terms.values()):
            left, right = -left, -right
        if all(c < 0 for c in left.terms.values()):
            left, sign = -left, -1
        factors = [term.equation]
        if not _is_identity(left) or left.shape[1] != term.value.shape[0]:
            factors.insert(0, factor(self.speller.say(left)))
        if not re.fullmatch(r"1|I\([^()]*\)", code := self.speller.say(right)):
            factors.append(atom(code) if right.shape == SCALAR else factor(code))
        return "-" * (sign < 0) + "*".join(factors)


def _is_identity(poly: Poly) -> bool:
    return poly.terms == {("", ""): 1}
