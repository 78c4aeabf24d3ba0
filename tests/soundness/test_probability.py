"""Each rule of probability: a claim that rests on it, and a near miss that must not get through."""

import pytest
from soundness.corruption import replayed

from schur import exact, tree
from schur.checking import check_program
from schur.kernel.laws import PROBABILITY
from schur.language import parse

PAIR = """dim n
matrix P, R : n x n, pd
matrix S : n x n, psd
random x ~ Normal(0, P)
random e ~ Normal(0, R)
"""
SEARCH = """random f ~ Normal(0, 1)
state mu = 0 f
state P = 1
repeat
  choose scalar a from history
  random e ~ Normal(0, 1)
  observe y = a f + e
  next mu = mu + P a (y - a mu) / (a P a + 1)
  next P = P - P a a P / (a P a + 1)
end
claim f | history ~ Normal(mu, P)
"""
LEMMA = "dim n\nmatrix A : n x n, pd\nclaim A^-1 is pd\n"
NOT_GAUSSIAN = ("random e ~ Normal", "random e ~ Moments")
CASES = {
    "moments": (PAIR + "claim Cov[x + e] = P + R", "e ~ Normal(0", "e ~ Normal(x"),
    "covariance": (PAIR + "random z ~ Normal(0, S)\nclaim S S^+ z = z", "(0, S)", "(x, S)"),
    "gaussian": (PAIR + "claim x + e ~ Normal(0, P + R)", *NOT_GAUSSIAN),
    "independence": (PAIR + "claim x + e independent of P^-1 x - R^-1 e", *NOT_GAUSSIAN),
    "conditioning": (PAIR + "claim E[x | x + e] = P (P + R)^-1 (x + e)", *NOT_GAUSSIAN),
    "history": (SEARCH, "from history", "from history, f"),
    "induction": ("state t = 1\nrepeat\nnext t = t + 1\nend\nclaim t > 0", "t = 1", "t = 0"),
    "lemma": (PAIR + "use inverse with A = P\nclaim P^-1 is pd", "P\nclaim P", "S\nclaim S"),
}


@pytest.fixture
def read(tmp_path):
    (tmp_path / "inverse.schur").write_text(LEMMA)
    return lambda text: parse(text, str(tmp_path / "case.schur"))


def test_every_rule_has_its_case():
    assert set(CASES) == set(PROBABILITY)


@pytest.mark.parametrize("rule", CASES)
def test_what_rests_on_the_rule_holds_exactly(rule, read):
    program = read(CASES[rule][0])
    (result,) = check_program(program, refute=False).claims
    assert result.verdict == "proved" and rule in result.rules
    for regime in exact.REGIMES:
        instance = next(exact.instances(program, result.claim, regime))
        assert exact.evaluate(program, result.claim, instance).status == "holds"


@pytest.mark.parametrize("rule", CASES)
def test_the_near_miss_is_false_and_the_proof_does_not_carry_over(rule, read):
    text, old, new = CASES[rule]
    near = read(text.replace(old, new))
    assert exact.refute(near, tree.claims(near.statements)[-1])
    checked = replayed(near, check_program(read(text), refute=False).certificate)
    assert checked is None or not checked.outcomes[-1].proved
