"""One trial of the refuter: what to draw, and how to push the draw to where claims break."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from flint import fmpq

from schur import tree
from schur.exact import equations, linalg
from schur.exact.descent import descend
from schur.exact.draws import FINITE_LAWS
from schur.exact.errors import NotEvaluable, Undefined
from schur.exact.evaluation import Valuation
from schur.exact.instance import Switch
from schur.exact.matrices import FORMS, Palette
from schur.exact.model import Draw, Model, Term
from schur.exact.repair import Repairer
from schur.exact.sampling import PLAIN, VARIED, Sampler
from schur.tree import Claim, Program

Plan = tuple[Mapping[str, int], tuple[int, ...], Palette]
"""Dimensions, rounds, and what to draw from."""

GENERIC = Palette((-3, -2, -1, 1, 2, 3))
TINY = Palette((-1, 0, 1), ("generic", "generic", "sparse", "identity"))
WIDE = tuple(range(-9, 10))
FRACTIONS = (fmpq(1, 2), fmpq(-1, 2), fmpq(1, 3), fmpq(2, 3), fmpq(3, 2), fmpq(1, 4), 1, -1, 2)
SCALES = tuple(fmpq(10) ** k for k in (-15, -6, -3, -2, -1, -1, 0, 0, 0, 0, 1, 1, 2, 3, 6, 15))
OPENING = (
    (1, 1, 1, GENERIC),
    (2, 2, 2, GENERIC),
    (1, 1, 0, TINY),
    (1, 2, 1, TINY),
    (1, 3, 2, Palette(GENERIC.entries, ("generic", "low rank"))),
    (3, 3, 3, GENERIC),
    (4, 4, 1, GENERIC),
)
"""The first trials: least and greatest dimension, rounds and palette."""
FAR = (7, 9, 13, 24)
"""Dimensions and counts of rounds for the rare trial that looks far out."""
AIM_AFTER = 300
DESCEND_AFTER = 5_000
"""The steps spent before the two dearer tactics join in."""


@dataclass(frozen=True)
class Failure:
    """Its rank is 0 if the claim is wrong, and 1 if a line is undefined. It is 2 if, besides, a
    hypothesis below that line fails: that refutes too, but is less convincing."""

    at: Valuation
    rank: int


class Trials(Sampler):
    def __init__(self, program: Program, claim: Claim) -> None:
        super().__init__(program, claim, seed=0, goals=True)

    def plan(self, number: int) -> Plan:
        if number < len(OPENING):
            low, high, count, palette = OPENING[number]
            return self.dims(low, high), (count,) * self.loops, palette
        choose, how = self.rng.choice, self.rng.random()
        high = choose((1, 2, 2, 2, 2, 3, 3, 4 if number < 100 else choose((4, 4, 5, 6))))
        rounds = tuple(choose((0, 1, 1, 2, 2, 3, choose((3, 4, 5)))) for _ in range(self.loops))
        if how < 0.03 and number > 50:
            if self.loops:
                return self.dims(1, 1), (choose(FAR),) * self.loops, self._palette()
            return self._lopsided(choose(FAR)), (), choose((PLAIN, GENERIC))
        if how < 0.3:
            return self._lopsided(high + 1), rounds, self._palette()
        return self.dims(choose((1, high - 1 or 1, high)), high), rounds, self._palette()

    def reach(self, model: Model) -> int | None:
        """A hypothesis does not define the lines above it, so at times a draw stops at one."""
        roles = [condition.role for condition in model.conditions]
        last = max((i for i, role in enumerate(roles) if role == "assumed"), default=0)
        early = [i for i in range(last) if roles[i] == "needed"]
        return self.rng.choice(early) if early and self.rng.random() < 0.25 else None

    def run(
        self, dims: Mapping[str, int], rounds: tuple[int, ...], palette: Palette
    ) -> Failure | None:
        with suppress(Undefined, NotEvaluable):
            at, repairer = self.sample(dims, rounds, palette)
            found = self.judge(at)
            if found or not repairer.met(at):
                return found
            for variant in self._variants(at, repairer):
                if variant and (found := self.judge(variant)):
                    return found
        return None

    def judge(self, at: Valuation) -> Failure | None:
        status = at.finding().status
        if status == "fails":
            return Failure(at, 0)
        if status != "undefined":
            return None
        for condition in at.model.conditions:
            with suppress(Undefined, NotEvaluable):
                if condition.role == "assumed" and at.breach(condition):
                    return Failure(at, 2)
        return Failure(at, 1)

    def _variants(self, at: Valuation, repairer: Repairer) -> Iterator[Valuation | None]:
        """Near a draw where the claim holds: other noise, a policy, a thin set, less slack."""
        model, rng = at.model, self.rng
        free = [
            draw.node.statement.parts[0].name
            for draw in model.draws
            if isinstance(draw.node, Draw) and draw.node.statement.family == "Moments"
        ]
        if free and max(at.instance.dims.values(), default=1) < 3:
            laws = [*FINITE_LAWS, *([""] if rng.random() < 0.3 else [])]
            noise = {name: law for name in free if (law := rng.choice(laws))}
            yield Valuation(model, replace(at.instance, noise=noise), self.meter)
        if reactive := [u for u in model.unknowns.values() if u.sees]:
            choice = rng.choice(reactive)
            shape = linalg.shape(at.instance.values[choice.label])
            other = repairer.drawer.draw(*shape, choice.statement.properties)
            switch = Switch(choice.label, rng.choice(list(choice.sees)), other)
            yield Valuation(model, replace(at.instance, switch=switch), self.meter)
        if self.meter.steps > AIM_AFTER and rng.random() < 0.5 and (aims := _aims(model)):
            yield repairer.make_singular(at, rng.choice(aims))
        if self.meter.steps > DESCEND_AFTER and rng.random() < 0.03:
            yield descend(at, repairer)

    def _lopsided(self, size: int) -> dict[str, int]:
        """One dimension outgrows the rest, which leaves room for orthogonal complements."""
        long = self.rng.sample(self.base.dims, min(1, len(self.base.dims)))
        return self.dims(1, self.rng.choice((1, 1, 2)), dict.fromkeys(long, size))

    def _palette(self) -> Palette:
        choose = self.rng.choice
        entries = choose((TINY.entries, VARIED.entries, GENERIC.entries, WIDE, FRACTIONS))
        if self._landmarks and self.rng.random() < 0.2:
            mark = choose(self._landmarks)
            entries = (0, 1, mark, mark, -mark, 1 / mark, mark + 1, mark * 2, mark / 2)
        special = choose(list(FORMS))
        forms = choose(
            (("generic",), ("generic", "low rank"), VARIED.forms, (special,), ("generic", special))
        )
        semidefinite = choose(((), (), ("low rank",)))
        return Palette(entries, forms, semidefinite, SCALES if self.rng.random() < 0.2 else ())

    @cached_property
    def _landmarks(self) -> list[fmpq]:
        """The numbers that the file mentions."""
        nodes = (term.node for term in self.model((1,) * self.loops).terms.values())
        return [linalg.rational(n.value) for n in nodes if isinstance(n, tree.Number) and n.value]


def _aims(model: Model) -> list[Term]:
    """What is worth making singular: whatever is inverted, and whatever a condition is about."""
    pseudo_inverted = [
        term.operands[0]
        for term in model.terms.values()
        if isinstance(term.node, tree.PseudoInverse)
    ]
    subjects = [
        c.term
        for c in model.conditions
        if c.role != "declared"
        and isinstance(c.relation, tree.Is | tree.Compare)
        and equations.wanted(c)
    ]
    return [term for term in pseudo_inverted + subjects if term.unknowns]
