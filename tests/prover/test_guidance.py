"""What the prover offers a person: the goal that is left, `have`, `invariant`, `use`, `derive`."""

import os
import subprocess
import sys

import pytest
from outside import ROOT

import schur
from schur.checking import check_program
from schur.language import load, parse

MIXED = """dim n, p, q
matrix X : n x p
matrix Z : n x q
matrix G : q x q, psd
matrix R : n x n, psd
vector beta : p
random b ~ Normal(0, G)
random eps ~ Normal(0, R)
let Y = X beta + Z b + eps
let V = Z G Z' + R
assume V is pd
"""
GP = """dim n, p
matrix Kxx : n x n, symmetric
matrix Ksx : p x n
matrix Kss : p x p, symmetric
assume [Kxx, Ksx'; Ksx, Kss] is psd
vector mX : n
vector ms : p
matrix R : n x n, pd
random [fX; fs] ~ Normal([mX; ms], [Kxx, Ksx'; Ksx, Kss])
random eps ~ Normal(0, R)
let Y = fX + eps
let A = Kxx + R
"""
NON_GAUSSIAN = "random x ~ Moments(0, 1)\nrandom y ~ Moments(x, 1)\n"
SQUARES = """scalar c
state u = c
state k = 0 c
repeat
  invariant {}
  next u = u + 2 k + 1
  next k = k + 1
end
claim u >= c
"""
SEARCH = (ROOT / "tests/corpus/true/adaptive-noise-free.schur").read_text().split("claim")[0]


def unrefuted(text):
    return check_program(parse(text), refute=False).claims


def test_unknown_shows_the_goal_in_the_users_names():
    (claim,) = unrefuted(MIXED + "claim Cov[b | Y] = G")
    assert (claim.verdict, claim.goal) == ("unknown", "G Z' V^-1 Z G = 0")


def test_unknown_names_the_line_that_may_be_undefined():
    (claim,) = unrefuted("dim n\nmatrix A : n x n, psd\nlet B = A^-1\nclaim A = A'")
    assert claim.goal == "A is invertible"
    assert claim.reason.startswith("at line 3")


def test_a_claim_outside_the_theory_is_unknown_with_the_reason():
    (claim,) = schur.check("random x ~ Normal(0, 1)\nclaim E[x^4] = 3").claims
    assert claim.verdict == "unknown"
    assert "degree 3 or more" in claim.reason


def test_a_false_have_is_not_used_below():
    claims = unrefuted(
        "dim n\nmatrix A, B : n x n\nhave A B = B A\nclaim A B A = A A B\nclaim A = A"
    )
    assert [claim.verdict for claim in claims] == ["unknown", "unknown", "proved"]


def test_a_claim_that_cannot_be_decided_does_not_stop_the_next():
    text = NON_GAUSSIAN + "claim E[x | y] = y / 2\nclaim Cov[y] = 2"
    assert [claim.verdict for claim in unrefuted(text)] == ["unknown", "proved"]


def test_an_invariant_leads_a_loop_and_a_false_one_is_not_assumed():
    assert schur.check(SQUARES.format("u = c + k^2")).verdict == "proved"
    assert {claim.verdict for claim in unrefuted(SQUARES.format("u = c + k"))} == {"unknown"}


def test_use_has_its_hypotheses_checked(tmp_path):
    (tmp_path / "lemma.schur").write_text("dim n\nmatrix A : n x n, pd\nclaim A + A^-1 >= 2 I\n")
    user = tmp_path / "user.schur"
    text = "dim k\nmatrix B : k x k, psd\nuse lemma with A = {}\nclaim B = B'\n"
    user.write_text(text.format("B + I"))
    assert schur.check(user).claims[0].lemmas == ("lemma",)
    user.write_text(text.format("B"))
    (claim,) = schur.check(user).claims
    assert (claim.verdict, claim.goal) == ("unknown", "B is invertible")


def test_a_false_lemma_cannot_be_used(tmp_path):
    (tmp_path / "lemma.schur").write_text("dim n\nmatrix A : n x n\nclaim A = A'\n")
    (tmp_path / "user.schur").write_text("dim n\nmatrix A : n x n\nuse lemma\nclaim A = A\n")
    assert "lemma is not proved" in schur.check(tmp_path / "user.schur").claims[0].reason


@pytest.mark.parametrize(
    "hypotheses",
    [
        "scalar s : positive\nassume s < 0",
        "dim n\nmatrix A : n x n, pd\nassume A = 0",
        "scalar s\nassume s^2 + 1 = 0",
        "dim n\nmatrix X : n x n + 1, full_column_rank",
    ],
)
def test_contradictory_hypotheses_are_an_error(hypotheses):
    assert schur.check(hypotheses + "\nclaim 1 = 1").verdict == "error"


@pytest.mark.parametrize(
    ("model", "asked", "answer"),
    [
        (MIXED, "E[b | Y]", "E[b | Y] = G Z' V^-1 (Y - X beta)"),
        (MIXED, "Cov[b | Y]", "Cov[b | Y] = G - G Z' V^-1 Z G"),
        (MIXED, "Y | b", "Y | b ~ Normal(Z b + X beta, R)"),
        (GP, "fs | Y", "fs | Y ~ Normal(ms + Ksx A^-1 (Y - mX), Kss - Ksx A^-1 Ksx')"),
        (SEARCH, "f | history", "f | history ~ Normal(mu, P)"),
        ("dim n\nmatrix Q : n x n, orthogonal\n", "Q Q'", "Q Q' = I"),
    ],
)
def test_derive_reads_as_in_a_textbook(model, asked, answer):
    (claim,) = schur.check(f"{model}derive {asked}").claims
    assert (claim.verdict, claim.written()) == ("proved", answer)


def test_derive_does_not_pass_off_the_question_as_its_answer():
    text = NON_GAUSSIAN + "derive E[x | y]"
    assert schur.check(text).verdict == "unknown"


@pytest.mark.parametrize("power", ["(A + B)^60", "(A + B)^1000", "A^900 A^900"])
def test_swell_is_unknown_with_the_limit_named(power):
    (claim,) = unrefuted(f"dim n\nmatrix A, B : n x n\nclaim {power} = {power}")
    assert claim.verdict == "unknown"
    assert "more than" in claim.reason


def test_certificates_do_not_depend_on_hashing():
    script = "import sys, schur; print([schur.check(p).certificate for p in sys.argv[1:]])"
    paths = [str(path) for path in sorted(ROOT.glob("tests/corpus/true/*.schur"))[::8]]
    runs = [
        subprocess.check_output(
            [sys.executable, "-c", script, *paths], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    ]
    assert runs[0] == runs[1]
    assert runs[0].count(b"'format'") == len(paths)


@pytest.mark.parametrize(
    "lemma", ["assume 0 < s <= 1 / s\nclaim s > 0", "suppose 0 < s <= 1 / s\nclaim s > 0\nend"]
)
def test_one_link_of_a_hypothesis_does_not_define_another(tmp_path, lemma):
    (tmp_path / "lemma.schur").write_text(f"scalar s\n{lemma}\n")
    (tmp_path / "user.schur").write_text("scalar s\nuse lemma\nclaim s is nonzero\n")
    assert schur.check(tmp_path / "lemma.schur").verdict == "refuted"
    assert check_program(load(tmp_path / "user.schur"), refute=False).verdict == "unknown"


def test_derive_is_unknown_where_no_state_names_the_answer():
    loop = "repeat\nchoose scalar a from history\nrandom e ~ Normal(0, 1)\nobserve y = a f + e\nend"
    (claim,) = schur.check(f"random f ~ Normal(0, 1)\n{loop}\nderive f | history").claims
    assert (claim.verdict, claim.reason[:14]) == ("unknown", "no closed form")


def test_a_goal_is_shown_when_blocks_cross():
    (claim,) = unrefuted("dim n, p\nvector u : n\nvector w : p\nclaim [u; w] = [w; u]")
    assert claim.verdict == "unknown"
    assert {"u", "w"} <= set(claim.goal)


@pytest.mark.parametrize(
    ("claim", "start"), [("a^900 b = a^901", "a^900 b = a^901"), ("(A B)^450 = 0", "A B A B")]
)
def test_a_goal_with_very_long_terms_is_shown(claim, start):
    (result,) = unrefuted(f"dim n\nmatrix A, B : n x n\nscalar a, b\nclaim {claim}")
    assert result.goal.startswith(start)


def test_editing_a_certificate_does_not_spoil_a_later_check():
    path = ROOT / "theorems" / "thm-gaussian-conditional-law-of-random-effects.schur"
    lemmas = schur.check(path).certificate["lemmas"]
    assert lemmas
    for lemma in lemmas.values():
        lemma["answers"].clear()
    assert schur.check(path).verdict == "proved"
