from fractions import Fraction

import pytest
from strategies import PREAMBLE, N, P

from schur import tree
from schur.errors import SourceError
from schur.language import parse
from schur.tree import ONE, SCALAR, Size


def last(text):
    return parse(text).statements[-1]


def value(text):
    return last(f"{PREAMBLE}let v = {text}").value


def constants(line):
    nodes = tree.walk(last(PREAMBLE + line))
    return [node.shape for node in nodes if isinstance(node, tree.Zero | tree.Identity)]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("1/2 A", "(1/2) A"),
        ("A / s A", "(A / s) A"),
        ("A A * A @ A", "((A A) A) A"),
        ("-A A + A", "(-(A A)) + A"),
        ("-s^2", "-(s^2)"),
        ("A -A", "A + (-A)"),
        ("A * -A", "A (-A)"),
        ("A'^-1", "(A')^-1"),
        ("A^-1'", "(A^-1)'"),
        ("X^+' G", "((X^+)') G"),
        ("A^2^3", "(A^2)^3"),
        ("A^1/2", "(A^1) / 2"),
        ("A^2A", "(A^2) A"),
        ("2A", "2 A"),
        ("A s", "s A"),
        ("u' s", "s u'"),
        ("u' u A", "(u' u) A"),
        ("n", "tr(I_n)"),
        ("Cov[x]", "Cov[x, x]"),
        ("diag(A, G)", "[A, 0; 0, G]"),
        ("[A, X; [X', G]]", "[[A, X]; [X', G]]"),
        ("[A,\n X] # a line goes on while a bracket is open", "[A, X]"),
    ],
)
def test_precedence(typed, meant):
    assert value(typed) == value(meant)


def test_a_scalar_scales_only_where_the_matrix_product_does_not_fit():
    assert [type(value(text)) for text in ("s u", "u s", "s u'", "u' s", "s s")] == [
        tree.Scale,
        tree.Product,
        tree.Product,
        tree.Product,
        tree.Product,
    ]


def test_numbers_are_exact():
    assert value("0.1") == value("1/10") == tree.Number(SCALAR, Fraction(1, 10))


def test_a_zero_multiple_keeps_what_must_be_defined():
    assert value("0 A^-1") == tree.Scale((N, N), tree.Zero(SCALAR), value("A^-1"))


@pytest.mark.parametrize(
    ("line", "shapes"),
    [
        ("let v = A + s I", [(N, N)]),
        ("let v = X' (s I) X + I s", [(N, N), (P, P)]),
        ("let v = I + u' u", [SCALAR]),
        ("let v = [A, X; X', 0]", [(P, P)]),
        ("let v = [I, X; 0, I]", [(N, N), (P, N), (P, P)]),
        ("claim [I, 0] [u; beta] = u", [(N, N), (N, P)]),
        ("claim [I, I] [u; u] = 0", [(N, N), (N, N), (N, ONE)]),
        ("claim [I_n, 0; 0, I] = [A, X; X', G]", [(N, N), (N, P), (P, N), (P, P)]),
        ("claim [A, X; X', G] >= I", [(N.plus(P), N.plus(P))]),
        ("claim [A, X; 0, 0] is psd", [(P, N), (P, P)]),
        ("claim 0 = X", [(N, P)]),
        ("claim x ~ Normal(0, I)", [(N, ONE), (N, N)]),
        ("random z ~ Normal(0, G)", [(P, ONE)]),
        ("random z ~ Normal(u, s I)", [(N, N)]),
        ("state count = 0", [SCALAR]),
        ("state P = A\nrepeat\nnext P = I\nend", [(N, N)]),
    ],
)
def test_zero_and_identity_are_sized_by_context(line, shapes):
    assert constants(line) == shapes


@pytest.mark.parametrize(
    "line",
    [
        "let v = s I",
        "let v = [A, 0]",
        "claim tr(I) = n",
        "claim det(2 I) = 2",
        "claim I = I",
        "claim [I, 0; 0, 0] <= [A, X; X', G]",
        "random z ~ Normal(0, I)",
    ],
)
def test_a_size_is_never_guessed(line):
    with pytest.raises(SourceError, match="is not determined"):
        parse(PREAMBLE + line)


def test_a_free_zero_among_scalars_is_the_number():
    assert parse("let H = [1, 0]") == parse("let H = [1, 0_(1 x 1)]")
    assert parse("dim n\nvector w : n + 1\nlet v = [1, 0] w") == parse(
        "dim n\nvector w : n + 1\nlet v = [1, 0_(1 x n)] w"
    )


@pytest.mark.parametrize(
    "text",
    [
        "dim x\nmatrix A : x x x\nmatrix B : 2 x x + 1\nclaim A = A",
        "dim n\nvector x : n\nmatrix A : n x n\nclaim A x = x",
        "dim n\nmatrix E : n x n\nrandom x ~ Normal(0, E)\nclaim E E[x] = E [x]",
        "scalar det, tr, diag, inv, Cov\nclaim det(det) = tr (diag) inv(Cov) Cov",
        "dim n\nmatrix Info, I_F, T, N : n x n\nclaim Info I_F = T^T T N",
        "scalar step, end, state, next, pd, of, from, with\nclaim step end = state next pd of",
        "scalar is, independent\nclaim is independent is positive",
        "scalar e, E2\nclaim 2 e - 3 = 2e E2",
    ],
)
def test_names_may_look_like_words_of_the_language(text):
    assert isinstance(last(text), tree.Claim)


def test_a_declared_name_wins_over_the_identity():
    assert last("dim n\nmatrix I : n x n\nlet v = I").value == tree.Name((N, N), "I")


def test_sizes_are_sums():
    declared = last("dim k, d\nmatrix S : k + d x d + 1 + k, full_row_rank")
    assert declared.shape == (Size(("d", "k")), Size(("d", "k"), 1))
    assert last("dim n\nmatrix S : 2n x (n + n)").shape == (N.plus(N), N.plus(N))


def test_a_chain_states_each_link():
    first, second = last(PREAMBLE + "claim A = Sigma >= 0").relations
    assert (first.operator, second.operator, first.right) == ("=", ">=", second.left)
