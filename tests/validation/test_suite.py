"""The three routes together, on the corpus and the core theorems, and the hypothesis table."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from outside import ROOT

from schur.errors import SchurError
from schur.language import load, parse
from schur.validation import QUICK, Settings, validate

CORPUS = ROOT / "tests" / "corpus"
LIGHT = replace(QUICK, suite=replace(QUICK.suite, candidates=1, cases=3, effort=500), draws=8192)
ARGUED = sorted(p for p in (CORPUS / "false").glob("*.schur") if "# argued:" in p.read_text())
ORACLE = """
random f ~ Normal(0, 1)
random w ~ Normal(0, 1)
observe weather = w
state mu = 0
state P = 1
repeat
  choose scalar answers : idempotent from {sees}
  random e ~ Normal(0, 1)
  observe y = answers (f + e)
  let k = P answers / (P + 1)
  next mu = mu + k (y - mu)
  next P = P - k P
end
claim f | history ~ Normal(mu, P)
"""


def one(program, settings=LIGHT, **changes):
    (result,) = validate({"a.schur": program}, replace(settings, **changes), workers=1)
    return result


def corpus(name):
    return load(CORPUS / f"{name}.schur")


def outcomes(result):
    return {outcome.route: outcome for outcome in result.claims[-1].outcomes}


def table(text):
    return {row.change: row for row in one(parse(text), QUICK, hypotheses=True).hypotheses}


@pytest.mark.parametrize(("kind", "status"), [("true", "passed"), ("false", "rejected")])
def test_the_corpus(kind, status):
    programs = {path.stem: load(path) for path in (CORPUS / kind).glob("*.schur")}
    results = validate(programs, LIGHT if kind == "true" else replace(QUICK, draws=4096))
    assert len(results) > 90
    assert [result.path for result in results if result.status != status] == []


@pytest.mark.parametrize("path", ARGUED, ids=lambda path: path.stem)
def test_simulation_alone_rejects_what_was_only_argued(path):
    outcome = outcomes(one(load(path), QUICK, routes=("simulation",)))["simulation"]
    assert outcome.status == "rejected"
    assert outcome.p_value < outcome.level <= 1e-6
    assert "policy" in outcome.witness or "noise" in outcome.witness


@pytest.mark.parametrize(
    ("name", "regimes", "solver"),
    [
        (
            "gp-core-predictive",
            {"Kxx with repeated sites", "fs shares a site with fX", "Kxx singular", "R dense"}
            | {"R singular", "R zero", "Rs singular", "singular posterior"},
            "Cholesky GP regression",
        ),
        ("mixed-core-mean", {"G singular", "G zero", "R singular"}, "the mixed-model solve"),
        ("mixed-core-cov", {"G singular", "G zero", "R singular"}, "the mixed-model solve"),
        ("adaptive-core-invariant", {"K singular"}, "the sequential update"),
    ],
)
def test_each_route_covers_the_boundary_cases(name, regimes, solver):
    found = outcomes(one(corpus(f"true/{name}"), QUICK))
    for outcome in found.values():
        assert outcome.status == "passed"
        assert regimes <= set(outcome.regimes), outcome.route
        assert outcome.sensitivity
    assert solver in found["solver"].summary


def test_a_loop_meets_every_policy_and_the_real_search():
    covered = set(outcomes(one(corpus("true/adaptive-core-invariant")))["simulation"].regimes)
    names = ("fixed", "UCB", "greedy", "sign", "threshold", "random", "real search")
    assert {f"{name} policy" for name in names} | {"0 rounds", "1 round", "3 rounds"} <= covered


@pytest.mark.parametrize(
    "name", ["gp-mean-not-subtracted", "mixed-singular-g-pinv", "adaptive-gain-after-update"]
)
@pytest.mark.parametrize("route", ["exact", "simulation", "solver"])
def test_each_route_rejects_on_its_own(name, route):
    (outcome,) = one(corpus(f"false/{name}"), QUICK, routes=(route,)).claims[0].outcomes
    assert (outcome.route, outcome.status) == (route, "rejected")
    assert outcome.witness


@pytest.mark.parametrize(("sees", "status"), [("history", "passed"), ("history, f", "rejected")])
def test_an_oracle_may_answer_by_the_history_but_not_by_f(sees, status):
    assert one(parse(ORACLE.format(sees=sees)), routes=("simulation",)).status == status


def test_a_claim_that_no_route_tests_does_not_pass():
    assert one(parse("scalar s\nassume s s = 2\nclaim s = 7")).status == "untested"
    result = one(
        parse("scalar s\nrandom x ~ Normal(0, 1)\nclaim E[x] = 0\nclaim s = s + 1"),
        routes=("simulation",),
    )
    assert [claim.status for claim in result.claims] == ["passed", "untested"]
    assert result.status == "untested"


@pytest.mark.parametrize(
    ("hypothesis", "reason"), [("s s = 2", "no instance"), ("s = 2", "nothing in it is random")]
)
def test_simulation_says_why_it_did_not_test(hypothesis, reason):
    result = one(parse(f"scalar s\nassume {hypothesis}\nclaim s s s = s s s"))
    assert reason in str(outcomes(result)["simulation"])


def test_a_chain_passes_a_route_only_if_each_link_does():
    text = "random x ~ Normal(0, 1)\nrandom y ~ Normal(x, 1)\nclaim Cov[x | y] = 1/2 = 3"
    found = outcomes(one(parse(text)))
    assert [outcome.status for outcome in found.values()] == ["rejected", "untested", "untested"]


def test_free_draws_need_not_share_a_law():
    text = "random a ~ Moments(0, 1)\nrandom b ~ Moments(0, 1)\nclaim E[a | a + b] = (a + b) / 2"
    assert one(parse(text), routes=("simulation",)).status == "rejected"


def test_numbers_past_the_range_of_float64_are_left_to_the_exact_route():
    text = "scalar s\nassume s = 10^400\nrandom x ~ Normal(0, s)\nclaim x / 10^200 ~ Normal(0, 1)"
    found = outcomes(one(parse(text)))
    assert [outcome.status for outcome in found.values()] == ["passed", "untested", "untested"]


def test_claims_see_only_the_hypotheses_above_them():
    text = """scalar s
        random x ~ Normal(s, 1)
        suppose s = 0
          claim E[x] = 0
        end
        claim E[x] = 0
        assume s = 1
        claim E[x] = 1"""
    for route in ("exact", "simulation"):
        statuses = [claim.status for claim in one(parse(text), routes=(route,)).claims]
        assert statuses == ["passed", "rejected", "passed"]


def test_the_levels_of_a_run_add_up_to_its_false_alarm_rate():
    programs = {name: corpus(f"true/{name}") for name in ("mixed-core-cov", "filter-joseph")}
    results = validate(programs, replace(LIGHT, alpha=0.01, routes=("simulation",)), workers=1)
    levels = [outcome.level for r in results for claim in r.claims for outcome in claim.outcomes]
    assert sum(levels) == pytest.approx(0.01)


def test_the_plots_follow_the_null_law_only_for_a_true_claim():
    result = one(corpus("true/gp-core-posterior"), QUICK)
    null, observed = result.calibration.null, result.calibration.observed
    assert max(abs(a - b) for a, b in zip(null[5:-5], observed[5:-5], strict=True)) < 0.4
    curve = result.convergence
    assert curve.draws[-1] == QUICK.trial_draws
    assert all(error < upper for error, upper in zip(curve.errors, curve.upper, strict=True))
    wrong = one(corpus("false/gp-test-mean-missing"), QUICK).convergence
    assert wrong.errors[-1] > wrong.upper[-1]


def test_hypotheses_are_needed_with_a_counterexample_or_not_with_a_proof():
    text = (CORPUS / "true" / "mixed-core-mean.schur").read_text()
    rows = table(text.replace("q x q, psd", "q x q, pd"))
    assert rows["G only psd"].finding == "not needed"
    assert rows["only V is psd"].finding == "needed"
    assert rows["only V is psd"].counterexample.missing
    assert rows["Moments in place of Normal"].finding == "needed"


def test_a_choice_must_not_look():
    row = table(ORACLE.format(sees="history"))["answers may look at f"]
    assert row.finding == "needed"
    assert row.witness


def test_a_hypothesis_that_only_the_proof_uses_is_not_needed():
    text = "dim n\nmatrix A : n x n, invertible\nstep 1.1\nlet B = A^-1\nclaim A B = I\n"
    result = one(parse(text + "statement\nclaim A' A is psd"), hypotheses=True)
    assert [row.finding for row in result.hypotheses] == ["not needed"]
    assert json.loads(json.dumps(result.to_json()))["hypotheses"][0]["line"] == 2


def test_a_hypothesis_may_stay_undecided():
    rows = table("scalar s : positive\nassume s s = 2\nclaim s > 1")
    assert rows["without s s = 2"].finding == "needed"
    rows = table("scalar s\nassume s s = 2\nassume s >= 0\nclaim s >= 0")
    assert rows["without s >= 0"].finding == "undecided"


@pytest.mark.parametrize(
    "bad", [{"draws": 10}, {"draws": 10**11}, {"alpha": 0}, {"seed": -1}, {"routes": ("proof",)}]
)
def test_bad_settings_are_refused(bad):
    with pytest.raises(SchurError, match=next(iter(bad))):
        Settings(**bad)


def test_the_simulation_loads_no_other_checker():
    code = "import sys, schur.montecarlo; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    parts = {name.split(".")[1] for name in loaded.stdout.split() if name.startswith("schur.")}
    assert parts == {"montecarlo", "tree"}
