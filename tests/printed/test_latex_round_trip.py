"""What the printer writes as LaTeX, the reader gives back as the same tree."""

from itertools import cycle

from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import SCOPE, expressions, relations

from schur import tree
from schur.language import parse
from schur.language.latex import read_formula
from schur.language.resolve import resolve_expression, resolve_relation
from schur.language.scope import scope_at
from schur.language.typeset import to_latex

NAMES = "x0 x_0 xi x_i K_sX Kxx betahat b_hat_GLS lam eps σ Pminus P AB mu_next R_s log2 T E"


@settings(max_examples=120)
@given(expressions(random=True))
def test_an_expression_reads_back(expression):
    assert resolve_expression(read_formula(to_latex(expression), 0, SCOPE), SCOPE) == expression


@settings(max_examples=120)
@given(st.lists(relations(random=True), min_size=1, max_size=2))
def test_relations_read_back(stated):
    latex = to_latex(tree.Claim(tuple(stated)))
    assert resolve_relation(read_formula(latex, 0, SCOPE), SCOPE) == tuple(stated)


@given(st.lists(st.sampled_from(NAMES.split()), min_size=2, max_size=6, unique=True))
def test_names_of_every_style_read_back(names):
    factors = " ".join(f"{name}{mark}" for name, mark in zip(names, cycle(["'", "^2", "^-1", ""])))
    program = parse(f"dim n\nmatrix {', '.join(names)} : n x n\nlet product = {factors}\n")
    scope, value = scope_at(program, 3), program.statements[-1].value
    assert resolve_expression(read_formula(to_latex(value), 0, scope), scope) == value
