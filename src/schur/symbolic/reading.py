"""Turns a SymPy statement and its assumptions into a program of the claim language.

Nothing here asks SymPy to simplify or decide anything. The program is printed and parsed again, so
that it meets the same checks and limits as a file.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import sympy as sp
from sympy import Q

from schur import tree
from schur.errors import SchurError
from schur.language import parse, shapes
from schur.language.text import to_text
from schur.symbolic import vocabulary
from schur.symbolic.terms import Terms
from schur.tree import SCALAR, Expr, Property, Relation, Statement

PREDICATES: dict[Any, Property] = {
    Q.symmetric: "symmetric",
    Q.positive_definite: "pd",
    Q.invertible: "invertible",
    Q.orthogonal: "orthogonal",
    Q.positive: "positive",
    Q.nonnegative: "nonnegative",
    vocabulary.nonzero: "nonzero",
    vocabulary.psd: "psd",
    vocabulary.idempotent: "idempotent",
    vocabulary.full_column_rank: "full_column_rank",
    vocabulary.full_row_rank: "full_row_rank",
}
_SYNONYMS = {Q.hermitian: Q.symmetric, Q.unitary: Q.orthogonal, Q.nonzero: vocabulary.nonzero}
_BINARY = {Q.eq: "==", Q.ne: "!=", Q.ge: ">=", Q.gt: ">", Q.le: "<=", Q.lt: "<"}
_SIGNS = {Q.negative: "<", Q.nonpositive: "<=", Q.zero: "=="}
_ALWAYS = (Q.real, Q.real_elements, Q.finite)
# A symbol's own assumptions, strongest first.
_SYMBOL_SIGNS = ("zero", "positive", "negative", "nonnegative", "nonpositive", "nonzero")


def program_from_sympy(statement: Any, assume: Any = ()) -> tuple[tree.Program, dict[str, Any]]:
    """The program, and the SymPy symbol for each of its names."""
    terms = Terms()
    try:
        text = to_text(_program(_listed(statement), _listed(assume), terms))
    except RecursionError:
        raise SchurError("the statement is nested too deeply") from None
    return parse(text), terms.symbols


def _listed(given: Any) -> list[Any]:
    if isinstance(given, set | frozenset):
        return sorted(given, key=sp.default_sort_key)
    return list(given) if isinstance(given, list | tuple) else [given]


def _program(claims: list[Any], hypotheses: list[Any], terms: Terms) -> tree.Program:
    if len(claims) == 1 and isinstance(claims[0], sp.Implies):
        hypotheses, claims = [*hypotheses, claims[0].args[0]], [claims[0].args[1]]
    goals = [_goal(claim, terms) for claim in claims]
    assumed = [
        relation
        for hypothesis in hypotheses
        if hypothesis is not True and hypothesis is not sp.true
        for relation in _relations(hypothesis, terms)
    ]
    for name, symbol in terms.symbols.items():
        if isinstance(symbol, sp.Symbol):
            assumed[:0] = _own_assumptions(symbol, name in terms.dims, terms)

    dims = [tree.Dims(tuple(sorted(terms.dims)))] if terms.dims else []
    declarations = []
    for name in sorted(terms.symbols.keys() - terms.dims):
        symbol = terms.read(terms.symbols[name])
        own = [fact for fact in assumed if isinstance(fact, tree.Is) and fact.operand == symbol]
        properties = tuple(dict.fromkeys(fact.property for fact in own))
        declarations.append(tree.Declare(name, symbol.shape, properties))
        assumed = [fact for fact in assumed if fact not in own]
    # SymPy's assumptions have no order, but an inverse is defined only by the lines above it.
    assumed.sort(key=_divisions)
    return tree.Program((*dims, *declarations, *(tree.Assume((fact,)) for fact in assumed), *goals))


def _divisions(relation: Relation) -> int:
    return sum(isinstance(node, tree.Power) and node.exponent < 0 for node in tree.walk(relation))


def _goal(claim: Any, terms: Terms) -> Statement:
    if isinstance(claim, sp.Expr):
        return tree.Derive(terms.read(claim))
    relations = tuple(_relations(claim, terms))
    if not relations:
        raise SchurError(f"nothing to check in `{claim}`: every symbol is taken to be real")
    if any(isinstance(link, tree.Compare) and link.left == link.right for link in relations):
        raise SchurError(
            "both sides are the same: SymPy may have cancelled an inverse that need not exist; "
            "write inverses with schur.symbolic.inv, or give the claim as text"
        )
    return tree.Claim(relations)


def _own_assumptions(symbol: Any, is_dimension: bool, terms: Terms) -> list[Relation]:
    """Refuses an assumption that cannot be kept, since a counterexample might break it."""
    facts = symbol.assumptions0
    sign = next((sign for sign in _SYMBOL_SIGNS if facts.get(sign)), "real")
    kept = {"integer": True, "positive": True} if is_dimension else {sign: True}
    implied = sp.Symbol("_", **kept).assumptions0
    if lost := sorted(fact for fact in facts if implied.get(fact) != facts[fact]):
        meaning = (
            "any whole number from 1" if is_dimension else "a real number, with at most a sign"
        )
        raise SchurError(
            f"`{symbol}` can only be {meaning}; drop its assumptions about {', '.join(lost)}"
        )
    return [] if is_dimension else list(_relations(getattr(Q, sign)(symbol), terms))


def _relations(statement: Any, terms: Terms) -> Iterator[Relation]:
    match statement:
        case bool() | sp.logic.boolalg.BooleanAtom():
            raise SchurError(
                f"SymPy reduced the statement to {statement} before it could be checked: use "
                "Eq(left, right, evaluate=False), not `==`, and schur.symbolic.inv for inverses"
            )
        case sp.And():
            for part in statement.args:
                yield from _relations(part, terms)
        case sp.core.relational.Relational():
            yield _comparison(statement.rel_op, *map(terms.read, statement.args))
        case sp.AppliedPredicate() if statement.function not in _ALWAYS:
            yield _predicate(statement.function, *map(terms.read, statement.arguments))
        case sp.AppliedPredicate():
            pass
        case _:
            kind = type(statement).__name__
            raise SchurError(f"expected a SymPy equation, inequality or Q predicate, found {kind}")


def _comparison(operator: str, left: Expr, right: Expr) -> Relation:
    if right == tree.Zero(SCALAR):
        right = tree.Zero(left.shape)
    elif left == tree.Zero(SCALAR):
        left = tree.Zero(right.shape)
    if operator == "!=":
        gap = left if isinstance(right, tree.Zero) else shapes.add([left, shapes.negate(right)])
        return shapes.has_property(gap, "nonzero")
    return shapes.compare(left, operator.replace("==", "="), right)


def _predicate(predicate: Any, operand: Expr, *others: Expr) -> Relation:
    predicate = _SYNONYMS.get(predicate, predicate)
    if predicate in PREDICATES:
        return shapes.has_property(operand, PREDICATES[predicate])
    if predicate in _BINARY:
        return _comparison(_BINARY[predicate], operand, *others)
    if predicate in _SIGNS and operand.shape == SCALAR:
        return _comparison(_SIGNS[predicate], operand, tree.Zero(SCALAR))
    if predicate == Q.singular:
        return _comparison("==", shapes.determinant(operand), tree.Zero(SCALAR))
    if predicate == Q.normal:
        flipped = shapes.transpose(operand)
        return _comparison(
            "==", shapes.multiply(operand, flipped), shapes.multiply(flipped, operand)
        )
    if predicate == Q.fullrank:
        return shapes.has_property(operand, _full_rank(*operand.shape))
    raise SchurError(f"{predicate} of a {shapes.show_shape(operand.shape)} is outside the language")


def _full_rank(rows: tree.Size, columns: tree.Size) -> Property:
    if rows == columns:
        return "invertible"
    if rows.minus(columns) or columns == tree.ONE:
        return "full_column_rank"
    if columns.minus(rows) or rows == tree.ONE:
        return "full_row_rank"
    raise SchurError(
        f"Q.fullrank is ambiguous for {shapes.show_shape((rows, columns))}: "
        "use schur.symbolic.full_column_rank or full_row_rank"
    )
