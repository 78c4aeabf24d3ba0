import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given

import schur
from schur.cli.main import main
from schur.errors import SchurError
from schur.testing import REGIMES, check_implementation, claim_cases, examine, gp_cases

ORDINARY = {"skip": REGIMES[1:], "examples": 15}
WOODBURY = """
dim n, k
matrix A : n x n, pd
matrix U : n x k
claim (A + U U')^-1 = A^-1 - A^-1 U (I + U' A^-1 U)^-1 U' A^-1
"""


def plain(K_xx, K_sx, K_ss, y, noise, jitter=0.0):
    gain = np.linalg.solve(K_xx + noise + jitter * np.eye(len(y)), K_sx.T).T
    return gain @ y, K_ss - gain @ K_sx.T


def doubled(K_xx, K_sx, K_ss, y, noise):
    return plain(K_xx, K_sx, K_ss, y, 2 * noise)


def doubled_law(K_xx, K_sx, K_ss, y, noise):
    return schur.gp_posterior(K_xx, K_sx, K_ss, y, 2 * noise)


@pytest.mark.parametrize("function", [doubled, doubled_law])
def test_a_failure_shrinks_to_code_that_fails_until_the_fault_is_mended(function):
    (failure,) = examine(function, "gp", **ORDINARY)["ordinary"].failures
    assert failure.case.arguments["K_xx"].shape == failure.case.arguments["K_ss"].shape == (1, 1)
    with pytest.raises(AssertionError):
        exec(failure.code, {"np": np, function.__name__: function})
    exec(failure.code, {"np": np, "doubled": plain, "doubled_law": schur.gp_posterior})


def test_the_assertion_carries_the_report():
    with pytest.raises(
        AssertionError, match=r"(?s)doubled against gp.*FAILED.*out of scope.*K_xx="
    ):
        check_implementation(doubled, "gp", **ORDINARY)


def test_a_declared_jitter_is_no_fault():
    def jittered(K_xx, K_sx, K_ss, y, noise):
        return plain(K_xx, K_sx, K_ss, y, noise, 1e-8)

    options = {"skip": ["extreme scale", "long runs"], "examples": 15}
    assert examine(jittered, "gp", **options)["zero noise"].verdict == "wrong"
    check_implementation(jittered, "gp", jitter=1e-8, **options)


def test_single_precision_can_be_declared():
    def single(K_xx, K_sx, K_ss, y, noise):
        return plain(*map(np.float32, (K_xx, K_sx, K_ss, y, noise)))

    assert not examine(single, "gp", rtol=0, **ORDINARY).passed
    check_implementation(single, "gp", rtol=0, epsilon=2.0**-24, **ORDINARY)


def test_a_refusal_is_not_a_wrong_answer():
    def careful(K_xx, K_sx, K_ss, y, noise):
        if not noise.diagonal().all():
            raise ValueError("needs noise")
        return plain(K_xx, K_sx, K_ss, y, noise)

    report = examine(careful, "gp", examples=10)
    assert (report.passed, report["zero noise"].verdict) == (False, "refused")
    assert report["zero noise"].failures[0].message == "ValueError: needs noise"
    check_implementation(careful, "gp", may_refuse=["zero noise"], examples=10)
    assert not examine(careful, "gp", skip=REGIMES).passed


@pytest.mark.parametrize(
    ("output", "message"),
    [(None, "should return mean, cov"), ((np.nan, np.nan), "is nan"), ((np.ones(9), 1), "shape")],
)
def test_output_of_another_form_is_wrong(output, message):
    report = examine(lambda **arguments: output, "gp", **ORDINARY)
    assert message in report["ordinary"].failures[0].message


def test_a_seed_repeats_the_report():
    runs = [str(examine(doubled, "gp", seed=seed, **ORDINARY)) for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


@given(gp_cases("singular"))
def test_the_strategies_are_public(case):
    case.check(plain)


@given(claim_cases(WOODBURY, ["A", "U"]))
def test_a_case_rejects_a_wrong_function(case):
    with pytest.raises(AssertionError, match="should be"):
        case.check(lambda A, U: 1.01 * np.linalg.inv(A + U @ U.T))


def test_any_claim():
    options = {"skip": ["extreme scale"], "examples": 15}
    check_implementation(lambda A, U: np.linalg.inv(A + U @ U.T), WOODBURY, **options)
    report = examine(lambda A, U: np.linalg.inv(A - U @ U.T / 9), WOODBURY, **ORDINARY)
    assert report["ordinary"].failures[0].case.arguments["A"].shape == (1, 1)


def test_a_claim_whose_value_is_zero_allows_for_rounding():
    text = "dim n, p\nmatrix X : n x p, full_column_rank\nclaim X - X (X' X)^-1 X' X = 0"
    check_implementation(lambda X: X - X @ np.linalg.solve(X.T @ X, X.T @ X), text, examples=15)
    assert not examine(lambda X: 1e-7 * X, text, **ORDINARY).passed


def test_a_pseudo_inverse_does_not_loosen_the_tolerance():
    text = "dim n, p\nmatrix A : n x p\nclaim A^+ = (A' A)^+ A'"
    options = {"skip": [each for each in REGIMES if each != "singular"], "examples": 20}
    check_implementation(lambda A: np.linalg.pinv(A, 1e-10), text, **options)
    report = examine(
        lambda A: np.linalg.solve(A.T @ A + 1e-3 * np.eye(len(A.T)), A.T), text, **options
    )
    assert not report["singular"].right > report["singular"].wrong


def test_a_shipped_theorem_by_its_id():
    def effects(Y, X, beta, Z, G, R):
        return schur.random_effects(Y, X, beta, Z, G, R)

    theorem = "thm-gaussian-conditional-law-of-random-effects"
    check_implementation(effects, theorem, examples=10)
    assert not examine(
        lambda Y, Z, G, R: effects(Y, None, None, Z, G, R), theorem, **ORDINARY
    ).passed


def test_a_loop_gives_one_value_for_each_round():
    text = """
    scalar m
    random f ~ Normal(m, 1)
    state mu = m
    state P = 1
    repeat
      choose scalar r : positive from history
      random e ~ Normal(0, r)
      observe y = f + e
      next mu = mu + P (y - mu) / (P + r)
      next P = P r / (P + r)
    end
    claim f | history ~ Normal(mu, P)
    """

    def pooled(m, r, y):
        variance = 1 / (1 + sum(1 / r))
        return variance * (m + sum(y / r)), variance

    assert check_implementation(pooled, text, examples=16)["long runs"].right
    assert not examine(lambda m, r, y: pooled(m, r[:1], y[:1]), text, **ORDINARY).passed


@pytest.mark.parametrize(
    ("function", "theorem", "options", "message"),
    [
        (lambda K, y: 0, "gp", {}, "must take K_xx, K_sx"),
        (lambda B: 0, WOODBURY, {}, "may take A, U, by name"),
        (None, "gp", {}, "expected a function"),
        (plain, "kriging", {}, "'kriging' is not 'gp'"),
        (plain, "gp", {"skip": ["tiny"]}, "'tiny' is not a regime"),
        (plain, "gp", {"noise": "sd"}, "'sd' is not a form of noise"),
        (plain, "gp", {"examples": 0}, "at least 1"),
        (lambda A: A, WOODBURY, {"lines": [2]}, "the claims are at lines: 5"),
        (lambda A: A, WOODBURY, {"jitter": 1e-6}, "in the file"),
        (lambda A: A, "dim n\nmatrix A : n x n\nclaim A = A'", {}, "line 3 is false"),
    ],
)
def test_misuse_is_an_error(function, theorem, options, message):
    with pytest.raises(SchurError, match=message):
        examine(function, theorem, **options)


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(
        "print('hi')\ndef prior(K, sites, y, noise): return 0 * K[0], K"
    )
    assert main(["test", "schur:gp_posterior", "gp", "--examples", "5", "--skip", "long-runs"]) == 0
    assert "out of scope" in capsys.readouterr().out
    assert main(["test", "mine.py:prior", "sequential", "--examples", "3", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["regimes"][0]["verdict"] == "wrong"
    for target in ("mine.py", "mine.py:other", "absent.py:f", "absent:f"):
        assert main(["test", target, "gp"]) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["mine.py"]


def test_the_plugin_collects_schur_files(tmp_path):
    (tmp_path / "woodbury.schur").write_text(WOODBURY)
    (tmp_path / "wrong.schur").write_text("dim n\nmatrix A, B : n x n\nclaim A B = B A\n")
    (tmp_path / "broken.schur").write_text("claim A =\n")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "2 failed, 1 passed" in output
    assert "refuted" in output


def test_the_plugin_loads_nothing_heavy():
    code = "import sys, schur.pytest_plugin; print([m for m in sys.modules if 'schur' in m])"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert sorted(eval(output)) == ["schur", "schur.pytest_plugin"]
