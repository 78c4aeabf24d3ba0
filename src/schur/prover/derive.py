"""Finds closed forms for `derive` lines. They are candidates until proved like any other claim."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from schur import tree
from schur.kernel.ring import Poly
from schur.kernel.rules import zero
from schur.language import shapes
from schur.language.scope import scope_at
from schur.language.text import to_text
from schur.prover.advisor import Advisor, is_noise
from schur.prover.ideal import char_of
from schur.prover.invariants import guess_invariants
from schur.prover.knowledge import NORMAL
from schur.prover.lemma import Lemma
from schur.prover.linear import ratio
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


def _closed_forms(program: tree.Program, derive: Derive) -> list[Claim]:
    """Claims that would answer the line, shortest first."""
    asked: list[Expr] = [derive.target]
    if derive.law is not None:
        asked = [
            shapes.expectation(derive.target, derive.law),
            shapes.covariance(derive.target, derive.target, derive.law),
        ]
    givens = [v for x in asked for n in tree.walk(x) if isinstance(n, tree.Given) for v in n.values]
    drawn = [
        s.parts for s in tree.walk(program) if isinstance(s, tree.Random) and s.line < derive.line
    ]
    in_sight = scope_at(program, derive.line)
    draws = [_stack(parts) for parts in drawn if all(part.name in in_sight for part in parts)]
    data = list(dict.fromkeys((*givens, *reversed(draws))))
    lets = [tree.Let(f"{ASKED}{i}", x, line=derive.line) for i, x in enumerate((*data, *asked))]
    probe = _replaced(program, derive, lets)

    found: list[list[Expr]] = [[] for _ in asked]

    class Asking(Advisor):
        def note_let(self, name: str, value: Poly) -> None:
            super().note_let(name, value)
            if name == lets[-1].name:
                values = [poly for n, poly in self.lets if n.startswith(ASKED)][-len(lets) :]
                for forms, poly in zip(found, values[len(data) :], strict=True):
                    forms += _spell(self, poly, list(zip(data, values, strict=False)))

    guesses = guess_invariants(probe, thorough=False)
    for strategy in strategies(probe, NORMAL):
        run_until_stable(probe, guesses, lambda g, s=strategy: Asking(probe, s, g))  # type: ignore[misc]
    ranked = [
        sorted(dict.fromkeys(forms), key=_length) or [x]
        for forms, x in zip(found, asked, strict=True)
    ]
    claims = []
    for i in range(min(3, max(map(len, ranked)))):
        first, *second = (forms[min(i, len(forms) - 1)] for forms in ranked)
        relation: tree.Relation = tree.Compare(derive.target, "=", first)
        if derive.law is not None:
            relation = tree.Law(derive.target, derive.law, "Normal", first, second[0])
        claims.append(Claim((relation,), line=derive.line, text=f"claim {to_text(relation)}"))
    return claims


def _length(expr: Expr) -> int:
    weights = {tree.Name: 2, tree.Identity: 2, tree.Expectation: 50, tree.PseudoInverse: 1}
    return sum(weights.get(type(node), 0) for node in tree.walk(expr))  # type: ignore[arg-type]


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
    """As it stands and in normal form, with noise put in terms of the data, or else of the draws."""
    known = advisor.known
    lets = [(name, poly) for name, poly in advisor.lets if not name.startswith(ASKED)]
    spellings: dict[str, Expr] = {}
    forms = []
    for form in dict.fromkeys((value, *advisor.normal_forms(value))):
        for expr, poly in data:
            if is_noise(form) and is_noise(poly):
                form = _in_terms_of(advisor, form, poly, expr, spellings)
        forms.append(
            Speller(known, [x for x in lets if not is_noise(x[1])], spellings).expression(form)
        )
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
