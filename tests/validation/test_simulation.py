"""The simulation alone: it accepts what is true, rejects what is not, and knows its error rates."""

import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from core_models import CORE, UCB, findings, rejects, trial

from schur.language import load
from schur.montecarlo import (
    FAMILIES,
    POLICIES,
    Evidence,
    Policy,
    Setup,
    Simulation,
    Trial,
    policies,
)
from schur.montecarlo.paths import Batch
from schur.validation import QUICK, Settings
from schur.validation.cases import covering_cases
from schur.validation.scopes import scopes

SEQUENTIAL = CORE["sequential"]
NOTHING = Setup({}, {})
PAIR = "random x ~ Normal(1, 4)\nrandom e ~ Normal(0, 1)\nlet y = x + e\n"
FAULTS = [(name, fault) for name, model in CORE.items() for fault in model.spoilt()]


def by_name(thing):
    return thing.name


@pytest.mark.parametrize("name", CORE)
def test_a_core_law_is_accepted(name):
    assert not rejects(CORE[name].true, CORE[name].setup, draws=10**6)


@pytest.mark.parametrize(("name", "fault"), FAULTS)
def test_a_fault_of_one_percent_is_rejected(name, fault):
    assert rejects(*CORE[name].spoilt()[fault], draws=10**6)


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("E[x] = 1", "E[x] = 1.2"),
        ("E[x | y] = 1 + 4/5 (y - 1)", "E[x | y] = 1"),
        ("E[x | x] = x", "E[x | y] = x"),
        ("x | x ~ Normal(x, 0)", "x | y ~ Normal(x, 0)"),
        ("Cov[x | y] = 4/5", "Cov[x | y] = 0.9"),
        ("Cov[x | y, e] = 0", "Cov[x | y] = 0"),
        ("Cov[x, y] = 4", "Cov[x, y] = 5"),
        ("E[x x] = 5", "E[x x] = 4"),
        ("Cov[x | y] <= Cov[x]", "Cov[y] <= Cov[x]"),
        ("Cov[x | y]^-1 = Cov[x]^-1 + 1", "Cov[x | y]^-1 = Cov[x]^-1 + 2"),
        ("E[x | y] + E[e | y] = y", "E[x | y] - E[e | y] = y"),
        ("x | y ~ Normal(E[x | y], 4/5)", "x | y ~ Normal(E[x | y], 1)"),
        ("x | y ~ Moments(1/5 + 4/5 y, 4/5)", "x | y ~ Moments(1/5 + 4/5 y, 1)"),
        ("x independent of e", "x independent of y"),
        ("y independent of e | x, y", "x independent of e | y"),
        ("y - e = x", "y = x"),
    ],
)
def test_each_form_of_claim(true, false):
    assert not rejects(f"{PAIR}claim {true}", NOTHING)
    assert rejects(f"{PAIR}claim {false}", NOTHING)


@pytest.mark.parametrize(
    "claim", ["x | y ~ Normal(1/5 + 4/5 y, 4/5)", "Cov[x | y] = 4/5", "E[x] = 1", "Cov[x, y] = 4"]
)
def test_false_alarms_are_no_commoner_than_the_level(claim):
    alarms = sum(rejects(f"{PAIR}claim {claim}", NOTHING, 4096, seed, 0.2) for seed in range(100))
    assert 0 < alarms <= 30


def test_the_stated_sensitivity_is_about_right():
    (evidence,) = findings(f"{PAIR}claim Cov[x | y] = 4/5", NOTHING)

    def caught(error):
        text = f"{PAIR}claim Cov[x | y] = 4/5 * {1 - error:.6f}"
        return sum(rejects(text, NOTHING, seed=seed) for seed in range(20))

    assert caught(evidence.resolution) >= 18
    assert caught(evidence.resolution / 3) <= 2


@pytest.mark.parametrize("scale", [2.0**-80, 1.0, 2.0**80])
def test_the_rank_tolerance_follows_the_scale(scale):
    text = "matrix S, T : 3 x 3, psd\nrandom x ~ Normal(0, S)\nclaim x ~ Normal(0, T)"
    flat = np.outer([1, 2, 3], [1, 2, 3]) / 7 * scale
    thick = flat + np.diag([0, 0, 1e-5]) * scale
    assert not rejects(text, Setup({}, {"S": flat, "T": flat}))
    assert rejects(text, Setup({}, {"S": thick, "T": flat}))
    assert rejects(text, Setup({}, {"S": flat, "T": thick}))


def test_what_float64_cannot_resolve_is_not_judged():
    text = "scalar m\nrandom x ~ Normal(m, 1)\nclaim Cov[x - m] = 1"
    assert "too far apart" in findings(text, Setup({}, {"m": [[1e20]]}))[0]


def test_an_undefined_instance_is_not_judged():
    text = "matrix A : 2 x 2\nrandom x ~ Normal(0, I_2)\nclaim E[A^-1 x] = 0"
    assert "undefined" in findings(text, Setup({}, {"A": [[1, 3], [1 / 3, 1]]}))[0]


@pytest.mark.parametrize("family", FAMILIES, ids=by_name)
def test_noise_families_are_white_and_only_one_is_gaussian(family):
    setup = Setup({}, {}, family)
    draw = "random x ~ Moments(0, I_3)\n"
    assert not rejects(f"{draw}claim x ~ Moments(0, I_3)", setup)
    assert rejects(f"{draw}claim x ~ Normal(0, I_3)", setup) == (family.name != "Gaussian")


def test_some_families_have_dependent_coordinates():
    text = "random [x; y] ~ Moments(0, [1, 0; 0, 1])\nclaim x independent of y"
    dependent = {family.name for family in FAMILIES if rejects(text, Setup({}, {}, family))}
    assert dependent == {"one-axis", "shared-scale"}


def test_a_conditional_covariance_needs_gaussian_noise():
    text = PAIR.replace("Normal", "Moments") + "claim Cov[x | y] = 4/5"
    assert rejects(text, Setup({}, {}, FAMILIES[1]))


@pytest.mark.parametrize("policy", POLICIES, ids=by_name)
def test_a_policy_is_accepted_unless_it_looks(policy):
    setup = replace(SEQUENTIAL.setup, policy=policy)
    assert not rejects(SEQUENTIAL.true, setup)
    looking = SEQUENTIAL.true.replace("from history", "from history, f")
    reveals_f = policy.name not in ("fixed", "random")
    assert rejects(looking, setup) == reveals_f


@pytest.mark.parametrize("policy", POLICIES, ids=by_name)
@pytest.mark.parametrize(
    "name", ["thm-kalman-filter", "thm-adaptive-finite-candidate-gp-search-posterior-correct"]
)
def test_every_policy_is_judged_on_an_ordinary_loop(name, policy):
    program = load(Path(__file__).parents[2] / "theorems" / f"{name}.schur")
    *_, scope = scopes(program.statements)
    (case,) = covering_cases(program, scope, Settings(replace(QUICK.suite, candidates=0)))
    setup = replace(case.setup(), policy=policy, rounds=3)
    simulation = Simulation(Trial(scope.lines, setup, 4096, (0,)))
    found = simulation.judge(simulation.tally(0)[-1], 1e-6)[0]
    assert isinstance(found, Evidence) and found.p_value > 1e-6, found


def test_a_policy_is_milder_only_where_it_must_be():
    def rejected(lines, claim, rounds):
        loop = f"state c = 0\nrepeat\nchoose scalar a from history\n{lines}\nnext c = a\nend"
        text = f"{PAIR}observe z = y\n{loop}\nclaim {claim}"
        return rejects(text, Setup({}, {}, policy=POLICIES[3], rounds=rounds))

    assert rejected("", "c <= 2", 1)
    assert not rejected("assume a > 0", "x | history ~ Normal(1/5 + 4/5 z, 4/5)", 12)
    assert rejected("assume a > 0", "x | history ~ Normal(1/5 + 4/5 z, 1)", 12)


def test_an_error_that_only_the_choices_predict_is_rejected():
    def choose(scene):
        options = np.array([[[-1.0, 1.0]]])
        return policies.pick(options, lambda y: np.sin(1e3 * y[0, 0]) > 0, *scene.observed)

    loop = "state c = 0\nrepeat\nchoose scalar a from history\nnext c = a\nend"
    text = f"{PAIR}observe z = e\n{loop}\nclaim x | history ~ Normal(1 + c / 10, 4)"
    (found,) = findings(text, Setup({}, {}, policy=Policy("", choose), rounds=1))
    assert found.p_value < 1e-6
    assert "can be predicted" in found.fault


def test_a_policy_that_seldom_looks_is_rejected():
    def choose(scene):
        honest = UCB.choose(replace(scene, looks_at=()))

        def index(site, f, dice):
            return np.where(np.sin(1e3 * dice[0, 0]) > 0.9995, f.argmax(0)[0], site.argmax(0)[0])

        return policies.pick(policies.sites(scene), index, honest, *scene.looks_at * 2)

    looking = SEQUENTIAL.true.replace("from history", "from history, f")
    assert rejects(looking, replace(SEQUENTIAL.setup, policy=Policy("", choose)), draws=10**6)


@pytest.mark.parametrize(("name", "few"), [("GP", 2**15), ("sequential", 2**16)])
def test_memory_does_not_grow_with_the_draws(name, few):
    def peak(draws):
        simulation = Simulation(trial(CORE[name].true, CORE[name].setup, draws))
        tracemalloc.start()
        simulation.tally(0)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(2**20) < 1.1 * peak(few)


@pytest.mark.parametrize("policy", POLICIES[1:], ids=by_name)
def test_replaying_the_pilot_gives_its_values_back(policy):
    setup = replace(SEQUENTIAL.setup, policy=policy, rounds=5)
    *_, (model, law) = trial(SEQUENTIAL.true, setup, 0).relations()
    outputs = [model.value(law.mean), model.value(law.covariance), *model.history]
    values = model.tape.replay(outputs)({source: source.value for source in model.tape.sources})
    for node in outputs:
        np.testing.assert_allclose(values[node], node.value, atol=1e-12)


@pytest.mark.parametrize("count", [1, 300, 2**14], ids=["alone", "crowded", "roomy"])
@pytest.mark.parametrize("policy", POLICIES, ids=by_name)
def test_a_batch_gives_each_replicate_its_own_values(policy, count):
    text = SEQUENTIAL.text.replace(
        "  let k", "  next bent = bent y + a' f f' a + E[f]' a\n  let k"
    ).replace("state P", "state bent = 1\nstate P")
    setup = replace(SEQUENTIAL.setup, policy=policy, rounds=5)
    *_, (model, law) = trial(f"{text}\nclaim bent f ~ Normal(mu, P)", setup, 0).relations()
    outputs = [*map(model.value, (law.operand, law.mean, law.covariance)), *model.history]
    sources = list(model.tape.sources)
    batch = Batch(model.tape.steps(outputs + sources), np.random.default_rng(0), count)
    noise = [table[:, None, None] for table in batch.tables(sources)]
    plain = model.tape.replay(outputs)(dict(zip(sources, noise, strict=True)))
    for node, table in zip(outputs, batch.tables(outputs), strict=True):
        runs = batch.runs(node)
        np.testing.assert_array_equal(runs.columns.repeat(runs.lengths, axis=1), table)
        expected = np.broadcast_to(plain[node].reshape(len(table), -1), table.shape)
        np.testing.assert_allclose(table, expected, atol=1e-12)
