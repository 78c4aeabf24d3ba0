"""Values, laws and findings on instances worked out by hand."""

import json
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from outside import DATA, needs_shared

from schur import exact, tree
from schur.errors import SchurError
from schur.exact import Evaluation, Instance, Switch, fractions, linalg, matrix
from schur.exact import variables as rv
from schur.exact.draws import FINITE_LAWS
from schur.language import parse

MODEL = """dim n, q
matrix G : q x q, psd
matrix Z : n x q
matrix R : n x n, psd
random x ~ Normal(0, G)
random y ~ Normal(Z x, R)
"""
UNIT_PAIR = "random x ~ Moments(0, 1)\nrandom y ~ Moments(0, 1)\n"
REACTIVE = """random w ~ Normal(0, 4)
random v ~ Normal(w, 1)
observe y = w
state g = 0
repeat
  choose scalar a from history
  next g = a
end
"""
TABLES = st.integers(1, 3).flatmap(
    lambda n: st.lists(st.lists(st.integers(-2, 2), min_size=n, max_size=n), min_size=1, max_size=3)
)


def instance(dims=None, rounds=(), noise=None, switch=None, **values):
    tables = {name.replace("_", "@"): matrix(rows) for name, rows in values.items()}
    return Instance(dims or {}, tables, rounds, noise or {}, switch)


def value(text, expression, at):
    return Evaluation(parse(f"{text}let it = {expression}\n"), None, at).value("it")


def finding(text, at):
    program = parse(text)
    return exact.evaluate(program, tree.claims(program.statements)[-1], at)


def posterior(G, Z, R, y):
    at = Evaluation(parse(MODEL), None, instance({"n": len(Z), "q": len(G)}, G=G, Z=Z, R=R))
    data = tree.Given((tree.Name((tree.Size(("n",)), tree.ONE), "y"),))
    mean, covariance = at.law("x", data)
    return at.outcome(observed={"y": matrix([entry] for entry in y)}).of(mean), covariance


@given(TABLES)
def test_the_pseudo_inverse_satisfies_the_penrose_equations(rows):
    a = matrix(rows)
    x = linalg.pseudo_inverse(a)
    assert a * x * a == a and x * a * x == x
    assert linalg.is_symmetric(a * x) and linalg.is_symmetric(x * a)


@given(TABLES, st.integers(-2, 1))
def test_the_two_tests_of_semidefiniteness_agree(rows, shift):
    gram = matrix(rows) * matrix(rows).transpose()
    m = gram + linalg.identity(len(rows)) * shift
    assert linalg.is_psd(gram)
    assert linalg.is_psd(m) == (linalg.rank_one_terms(m) is not None)


def test_a_zero_pivot_does_not_hide_an_indefinite_matrix():
    assert linalg.rank_one_terms(matrix([[0, 1], [1, 1]])) is None
    assert not linalg.is_psd(matrix([[1, 1], [0, 1]]))


def test_conditioning_on_a_repeated_noise_free_observation():
    mean, covariance = posterior([[2, 1], [1, 2]], [[1, 0], [1, 0]], [[0, 0], [0, 0]], [4, 4])
    assert fractions(mean) == ((4,), (2,))
    assert fractions(covariance) == ((0, 0), (0, Fraction(3, 2)))


def test_impossible_observations_are_refused():
    with pytest.raises(SchurError, match="cannot give"):
        posterior([[1]], [[1], [1]], [[0, 0], [0, 0]], [4, 5])


@needs_shared
def test_the_hard_inputs_get_their_exact_answers():
    for case in json.loads((DATA / "hard_inputs.json").read_text()):
        mean, covariance = posterior(case["G"], case["Z"], case["R"], case["y"])
        assert mean == matrix([entry] for entry in case["mean"])
        assert covariance == matrix(case["cov"])


@pytest.mark.parametrize(
    ("expression", "expected"),
    [("E[x x]", 11), ("E[x^4]", 81 + 6 * 9 * 2 + 12), ("Cov[x x, x]", 12), ("E[E[x | x + z]]", 3)],
)
def test_gaussian_moments(expression, expected):
    text = "random x ~ Normal(3, 2)\nrandom z ~ Normal(0, 5)\n"
    assert value(text, expression, instance()) == matrix([[expected]])


@pytest.mark.parametrize("law", FINITE_LAWS)
def test_a_finite_law_has_the_moments_asked_for_and_is_not_gaussian(law):
    text = "matrix S : 3 x 3, psd\nrandom x ~ Moments([1; 2; 3], S)\nclaim x ~ {}([1; 2; 3], S)\n"
    at = instance(noise={"x": law}, S=[[2, 1, 3], [1, "7/3", "10/3"], [3, "10/3", "19/3"]])
    assert finding(text.format("Moments"), at).status == "holds"
    assert finding(text.format("Normal"), at).status == "fails"


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("x independent of y", "holds"),
        ("x + y independent of x - y", "fails"),
        ("E[x | x + y] = (x + y) / 2", "holds"),
        ("Cov[x | x + y] = 1/2", "fails"),
        ("E[Cov[x | x + y]] + Cov[E[x | x + y]] = 1", "holds"),
        ("x independent of y | x + y", "fails"),
    ],
)
def test_claims_under_finite_laws(claim, status):
    at = instance(noise={"x": "skewed", "y": "skewed"})
    assert finding(f"{UNIT_PAIR}claim {claim}\n", at).status == status


def test_a_true_claim_about_an_irrational_law_is_not_evaluable():
    at = instance(noise={"y": "spiked"})
    assert finding(f"{UNIT_PAIR}claim Cov[x | x + y] <= 1\n", at).status == "not-evaluable"


@pytest.mark.parametrize(
    ("expression", "rational", "of_kappa"),
    # With s = 2: E|w| = kappa s^2, E|w|^3 = 2 kappa s^4, and v is w plus noise.
    [("E[g]", 0, 0), ("E[g w]", 0, 4), ("E[g w^3]", 0, 32), ("E[g v^3 + g g]", 1, 32 + 3 * 4)],
)
def test_moments_under_a_choice_that_follows_a_sign(expression, rational, of_kappa):
    at = instance(rounds=(1,), a_1=[[-1]], switch=Switch("a@1", "y", matrix([[1]])))
    expected = {(): matrix([[rational]]), (rv.KAPPA,): matrix([[of_kappa]])}
    assert value(REACTIVE, expression, at) == rv.from_polynomial(expected)


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("g v | history ~ Normal(g y, 1)", "holds"),
        ("g (v - w) ~ Normal(0, 1)", "holds"),
        ("g v ~ Normal(0, 5)", "fails"),
        ("Cov[w | g] <= 4", "not-evaluable"),
    ],
)
def test_laws_under_a_choice_that_follows_a_sign(claim, status):
    at = instance(rounds=(1,), a_1=[[-1]], switch=Switch("a@1", "y", matrix([[1]])))
    assert finding(f"{REACTIVE}claim {claim}\n", at).status == status


def test_next_lines_act_together_and_rounds_run_on_through_loops():
    loop = "repeat\nchoose scalar a from history\nnext u = v + a\nnext v = u\nend\n"
    at = instance(rounds=(2, 1), a_1=[[10]], a_2=[[100]], a_3=[[1000]])
    text = f"state u = 1\nstate v = 2\n{loop}{loop}"
    assert value(text, "[u, v]", at) == matrix([[1012, 101]])


@pytest.mark.parametrize(
    ("lines", "status", "line"),
    [
        ("claim s s = s", "holds", 0),
        ("claim s = 1", "fails", 2),
        ("assume s > 0\nclaim s = 1", "excluded", 2),
        ("let t = 0 / s\nclaim s = s", "undefined", 2),
        ("claim 1 / s = 1\nclaim s = s", "undefined", 2),
        ("suppose s >= 0\nclaim 1 / s = 1\nend\nclaim s = s", "holds", 0),
        ("suppose s > 0\nclaim s = 1\nend", "excluded", 2),
        ("random x ~ Normal(0, s - 1)\nclaim s = s", "undefined", 2),
        ("random x ~ Normal(1, s)\nclaim x = 1", "holds", 0),
        ("random x ~ Normal(1, 1)\nclaim x x >= 0", "not-evaluable", 3),
        ("random x ~ Normal(1, 1)\nclaim x x > 0", "not-evaluable", 3),
        ("random x ~ Normal(1, 1)\nclaim x >= 0", "fails", 3),
    ],
)
def test_findings(lines, status, line):
    found = finding(f"scalar s\n{lines}\n", instance(s=[[0]]))
    assert (found.status, found.line) == (status, line)


def test_a_claim_in_a_loop_is_not_blamed_for_a_line_below_it():
    text = "state t = 0\nrepeat\nclaim t = 0\nnext t = 1 / t\nend\n"
    assert finding(text, instance(rounds=(1,))).status == "excluded"


def test_an_instance_that_does_not_fit_is_an_error():
    with pytest.raises(SchurError, match="A a 2 x 2 value"):
        finding("dim n\nmatrix A : n x n\nclaim A = A\n", instance({"n": 2}, A=[[1]]))
