"""Finds closed forms for `derive` lines. They are candidates until proved like any other claim."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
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
from schur.prover.knowledge import DEEP, NORMAL
from schur.prover.lemma import Lemma
from schur.prover.linear import ratio
from schur.prover.randomness import is_noise
from schur.prover.rewriting import Rewriter
from schur.prover.search import run_until_stable, search, strategies
from schur.prover.spelling import Speller
from schur.tree import Claim, Derive, Expr, Name

MAX_CANDIDATES = 3
ASKED = "derive "
"""Starts the names of the values that are asked for, which no file can use."""


def answer(program: tree.Program, derive: Derive) -> tuple[tree.Program, bool]:
    """The file with a claim in place of the line, and whether that claim gives a closed form.

    If none is found the claim repeats the question, which still has to be defined.
    """
    asked = [derive.target]
    if (given := derive.law) is not None:
        x = derive.target
        asked = [shapes.expectation(x, given), shapes.covariance(x, x, given)]
    ranked = _closed_forms(program, derive, asked)
    if not all(ranked):
        return _with_claim(program, derive, asked), False
    choices = (
        [forms[min(rank, len(forms) - 1)] for forms in ranked]
        for rank in range(min(MAX_CANDIDATES, max(map(len, ranked))))
    )
    candidates = [_with_claim(program, derive, forms) for forms in choices]
    place = [claim.line for claim in tree.claims(candidates[0].statements)].index(derive.line)
    for effort in (NORMAL, DEEP):
        for candidate in candidates:
            if search(candidate, effort).checked.outcomes[place].proved:
                return candidate, True
    return _with_claim(program, derive, asked), False


def _with_claim(program: tree.Program, derive: Derive, forms: list[Expr]) -> tree.Program:
    relation: tree.Relation = tree.Compare(derive.target, "=", forms[0])
    if derive.law is not None:
        relation = tree.Law(derive.target, derive.law, "Normal", *forms)
    claim = Claim((relation,), line=derive.line, text=f"claim {to_text(relation)}")
    return _replaced(program, derive, [claim])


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
                forms += _spell(
                    self, poly, list(zip(data, values, strict=False)), self.probe.in_sight
                )


class _Probe(NamedTuple):
    """The file with a `let` for each of `data`, and then for each value that is asked for."""

    program: tree.Program
    data: list[Expr]
    found: list[list[Expr]]
    in_sight: Container[str]


def _closed_forms(program: tree.Program, derive: Derive, asked: list[Expr]) -> list[list[Expr]]:
    """The forms found for each expression, shortest first."""
    givens = [v for x in asked for n in tree.walk(x) if isinstance(n, tree.Given) for v in n.values]
    in_sight = scope_at(program, derive.line).shapes
    drawn = (s.parts for s in program.nodes if isinstance(s, tree.Random))
    draws = [_stack(parts) for parts in drawn if all(part.name in in_sight for part in parts)]
    data = list(dict.fromkeys((*givens, *reversed(draws))))
    lets = [tree.Let(f"{ASKED}{i}", x, line=derive.line) for i, x in enumerate((*data, *asked))]
    probe = _Probe(_replaced(program, derive, lets), data, [[] for _ in asked], in_sight)
    guesses = guess_invariants(probe.program, thorough=False)
    for strategy in strategies(probe.program, NORMAL):
        run_until_stable(probe.program, guesses, partial(_Asking, probe, strategy))
    return [sorted(dict.fromkeys(forms), key=_length) for forms in probe.found]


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


def _spell(
    advisor: Advisor, value: Poly, data: list[tuple[Expr, Poly]], in_sight: Container[str]
) -> list[Expr]:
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
    # A loop's invariant may leave a moment unnamed, and the file cannot say such a symbol.
    return [
        x for x in forms if all(n.name in in_sight for n in tree.walk(x) if isinstance(n, Name))
    ]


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
