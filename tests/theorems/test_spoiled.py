"""Each core companion, spoiled in one place, fails there and for the reason that it should."""

import pytest
from outside import ROOT

from schur.checking import check
from schur.exact import matrix
from schur.language.text import to_text

GP = "cor-gp-regression-posterior-predictive-law"
EFFECTS = "thm-gaussian-conditional-law-of-random-effects"
SEARCH = "thm-adaptive-finite-candidate-gp-search-posterior-correct"
COVARIANCE = "claim Cov[b | Y] = G - G Z' V^-1 Z G"


def companion(theorem_id):
    return (ROOT / "theorems" / f"{theorem_id}.schur").read_text()


def spoil(theorem_id, old, new):
    text = companion(theorem_id)
    assert old in text
    result = check(text.replace(old, new))
    assert result.error is None
    return result


def failed(result):
    return [claim for claim in result.claims if claim.verdict != "proved"]


def is_singular(table):
    return matrix(table).det() == 0


@pytest.mark.parametrize(
    ("theorem_id", "old", "new"),
    [
        (EFFECTS, COVARIANCE, COVARIANCE.replace("G - G", "G + G")),
        (GP, "E[f_s | Y] = m_s + K_sX", "E[f_s | Y] = m_s - K_sX"),
        (SEARCH, "claim P_t - P_t a_next", "claim P_t + P_t a_next"),
    ],
)
def test_a_flipped_sign_refutes_that_claim_alone(theorem_id, old, new):
    (claim,) = failed(spoil(theorem_id, old, new))
    assert claim.verdict == "refuted" and new in claim.claim.text
    left, right = claim.counterexample.sides
    assert left.value != right.value and claim.counterexample.missing is None


def test_a_semidefinite_v_leaves_the_gain_undefined():
    result = spoil(EFFECTS, "assume V is pd", "assume V is psd")
    assert {claim.verdict for claim in result.claims} == {"refuted"}
    found = result.claims[-1].counterexample
    assert to_text(found.missing) == "V is invertible"
    ((z,),), ((g,),), ((r,),) = (found.values[name] for name in "ZGR")
    assert z * g * z + r == 0


def test_the_precision_form_is_undefined_for_a_singular_g():
    precision_form = "assume R is pd\nclaim Cov[b | Y] = (G^-1 + Z' R^-1 Z)^-1"
    (claim,) = failed(spoil(EFFECTS, COVARIANCE, precision_form))
    assert claim.verdict == "refuted" and to_text(claim.counterexample.missing) == "G is invertible"
    assert is_singular(claim.counterexample.values["G"])
    assert failed(spoil(EFFECTS, COVARIANCE, f"assume G is pd\n{precision_form}")) == []


def test_without_gaussian_laws_the_moments_survive_and_the_conditioning_does_not():
    result = spoil(EFFECTS, "random b ~ Normal", "random b ~ Moments")
    assert {claim.verdict for claim in result.claims if claim.step == "1.1"} == {"proved"}
    (mean,) = (claim for claim in result.claims if claim.step == "3.1")
    assert mean.verdict == "refuted" and "b" in mean.counterexample.noise


@pytest.mark.parametrize("choice", ["vector a : M", "scalar available"])
def test_a_choice_that_looks_at_f_loses_the_posterior(choice):
    text = companion(SEARCH).replace(f"{choice} from history", f"{choice} from history, f")
    # The batch identity has no choice in it, and the loop's own claims would only fail alike.
    start, end = text.index("step 2.1"), text.index("# One round, for a state")
    loop = [row for row in text[start:end].splitlines() if not row.startswith("  claim")]
    result = check(text[:start] + "\n".join(loop) + "\nstep 4.1\nclaim f | history ~ Normal(mu, P)")
    assert {claim.verdict for claim in result.claims if claim.step == "1.1"} == {"proved"}
    induction = result.claims[-1]
    assert induction.verdict == "refuted" and "conditional" in induction.reason
    assert induction.counterexample.policy
