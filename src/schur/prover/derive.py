"""Finds closed forms for `derive` lines. They are candidates until proved like any other claim."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from schur import tree
from schur.kernel.ring import Poly
from schur.kernel.rules import zero
from schur.language import shapes
from schur.language.scope import scope_at
from schur.language.text import to_text
from schur.prover.advisor import Advisor, Strategy
from schur.prover.ideal import char_of
from schur.prover.invariants import Guess, guess_invariants
from schur.prover.knowledge import NORMAL
from schur.prover.lemma import Lemma
from schur.prover.linear import ratio
from schur.prover.randomness import is_noise
from schur.prover.rewriting import Rewriter
from schur.prover.search import run_until_stable, search, strategies
from schur.prover.spelling import Speller
from schur.tree import Claim, Derive, Expr, Name

ASKED = "derive "
"""Starts the names of the values that are asked for, which no file can use."""


def answer(program: tree.Program, derive: Derive) -> tree.Program:
    """The file with a claim in place of the line. If no form is found, one that stays unknown."""
    candidates = [_replaced(program, derive, [claim]) for claim in _closed_forms(program, derive)]
    for candidate in candidates:
        place = next(
            i for i, c in enumerate(tree.claims(candidate.statements)) if c.line == derive.line
        )
        if search(candidate, NORMAL).checked.outcomes[place].proved:
            return candidate
    return candidates[0]


class _Asking(Advisor):
    """Writes down the last values of a probe, while all that is known there is in sight."""

    def __init__(self, probe: _Probe, strategy: Strategy, guesses: Mapping[int, Guess]) -> None:
        super().__init__(probe.program, strategy, guesses)
        self.probe = probe

    def note_let(self, name: str, value: Poly) -> None:
        super().note_let(name, value)
        data, found = self.probe.data, self.probe.found
        values = [poly for name, poly in self.view.lets if name.startswith(ASKED)]
        if len(values) == len(data) + len(found) and name.startswith(ASKED):
            for forms, poly in zip(found, values[len(data) :], strict=True):
                forms += _spell(self, poly, list(zip(data, values, strict=False)))


class _Probe(NamedTuple):
    """The file with a `let` for each of `data`, and then for each value that is asked for."""

    program: tree.Program
    data: list[Expr]
    found: list[list[Expr]]


def _closed_forms(program: tree.Program, derive: Derive) -> list[Claim]:
    """Claims that would answer the line, shortest first."""
    target, given = derive.target, derive.law
    asked = [target]
    if given is not None:
        asked = [shapes.expectation(target, given), shapes.covariance(target, target, given)]
    givens = [v for x in asked for n in tree.walk(x) if isinstance(n, tree.Given) for v in n.values]
    in_sight = scope_at(program, derive.line)
    drawn = (s.parts for s in tree.walk(program) if isinstance(s, tree.Random))
    draws = [_stack(parts) for parts in drawn if all(part.name in in_sight for part in parts)]
    data = list(dict.fromkeys((*givens, *reversed(draws))))
    lets = [tree.Let(f"{ASKED}{i}", x, line=derive.line) for i, x in enumerate((*data, *asked))]
    probe = _Probe(_replaced(program, derive, lets), data, [[] for _ in asked])
    guesses = guess_invariants(probe.program, thorough=False)
    for strategy in strategies(probe.program, NORMAL):
        run_until_stable(probe.program, guesses, partial(_Asking, probe, strategy))
    ranked = [
        sorted(dict.fromkeys(forms), key=_length) or [x]
        for forms, x in zip(probe.found, asked, strict=True)
    ]
    claims = []
    for i in range(min(3, max(map(len, ranked)))):
        first, *second = (forms[min(i, len(forms) - 1)] for forms in ranked)
        relation: tree.Relation = tree.Compare(derive.target, "=", first)
        if derive.law is not None:
            relation = tree.Law(derive.target, derive.law, "Normal", first, second[0])
        claims.append(Claim((relation,), line=derive.line, text=f"claim {to_text(relation)}"))
    return claims


def _length(expr: Expr) -> tuple[int, int]:
    """A form that still has a moment in it is no answer, however short."""
    return sum(isinstance(node, tree.Given) for node in tree.walk(expr)), len(to_text(expr))


def _stack(parts: Sequence[Name]) -> Expr:
    return shapes.block([[part] for part in parts]) if parts[1:] else parts[0]


def _replaced(
    program: tree.Program, old: tree.Statement, new: Sequence[tree.Statement]
) -> tree.Program:
    def splice(statements: tuple[tree.Statement, ...]) -> tuple[tree.Statement, ...]:
        result: list[tree.Statement] = []
        for statement in statements:
            if statement is old:
                result += new
            elif isinstance(statement, tree.Loop | tree.Suppose):
                result.append(replace(statement, body=splice(statement.body)))
            else:
                result.append(statement)
        return tuple(result)

    return tree.Program(splice(program.statements))


def _spell(advisor: Advisor, value: Poly, data: list[tuple[Expr, Poly]]) -> list[Expr]:
    """As it stands and in normal form, with noise in terms of the data, or else of the draws."""
    known = advisor.known
    lets = [
        (n, poly) for n, poly in advisor.view.lets if not (n.startswith(ASKED) or is_noise(poly))
    ]
    spellings: dict[str, Expr] = {}
    forms = []
    for form in dict.fromkeys((value, *advisor.normal_forms(value))):
        for expr, poly in data:
            if is_noise(form) and is_noise(poly):
                form = _in_terms_of(advisor, form, poly, expr, spellings)
        forms.append(Speller(known, lets, spellings).expression(form))
    return forms


def _in_terms_of(
    advisor: Advisor, form: Poly, datum: Poly, expr: Expr, spellings: dict[str, Expr]
) -> Poly:
    """Replaces the latest noise of `datum`, with what multiplies it, by a symbol for `datum`."""
    ring = form.ring
    noisy = [m for m in datum.terms if m[1] and is_noise(ring.letter(m[1][-1]))]
    if not noisy:
        return form
    symbol = ring.symbol("datum", datum.shape)
    spellings[char_of(symbol)] = expr
    lead = max(noisy, key=lambda m: (m[1][-1], len(m[1]), m))
    rewriter = Rewriter(ring, advisor.budget)
    rewriter.orient(Lemma(zero((datum - symbol) * ratio(1, datum.terms[lead]))), lead)
    return rewriter.reduce(form)[0]
