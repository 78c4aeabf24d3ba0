"""Certificates made by hand to get a false claim through, and data that is no certificate."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from outside import ROOT
from soundness.corruption import corrupt, false_facts, replayed

from schur.checking import check, check_program
from schur.kernel import FORMAT, Rejected, replay
from schur.language import parse

SQUARE = "dim n\nmatrix A : n x n\n"
A, UNIT = {"poly": "n|n|1 0"}, {"poly": "n|n|1"}
LAST = {"fact": -1}
ONE = [{"size": "1"}, {"size": "1"}]
ABSURD = {"node": ["Compare", {"node": ["Number", ONE, 1]}, "=", {"node": ["Zero", ONE]}]}
ONE_IS_PSD = ["prove", [["squares", [1, [], None, {"poly": "1|1|1"}]], LAST]]
COUNTER = "state t = 0\nrepeat\nnext t = t + 1\nend\nclaim t = 0\n"
HIDDEN = """random x ~ Normal(0, 1)
state z = x
repeat
  next z = x
end
claim Cov[z] = 0
"""
FORGERIES = {
    "the goal cited as its own proof": (SQUARE + "claim A = 0", [["prove", [{"fact": 0}]]]),
    "a semidefinite fact for an equation": (
        SQUARE + "assume A is psd\nclaim A = 0",
        [["prove", [LAST]]],
    ),
    "a hypothesis of a closed block": (
        SQUARE + "suppose A = 0\nend\nclaim A = 0",
        [["prove", [LAST]]],
    ),
    "a hypothesis of a later line": (SQUARE + "claim A = 0\nassume A = 0", [["prove", [LAST]]]),
    "a negative weight": (
        SQUARE + "claim -A' A is psd",
        [["prove", [["squares", [{"ratio": "-1"}, [], None, A]], LAST]]],
    ),
    "a weight of unknown sign": (
        "scalar A\nclaim A >= 0",
        [["prove", [["squares", [{"poly": "1|1|1 0"}, [], None, {"poly": "1|1|1"}]], LAST]]],
    ),
    "a matrix of no rows": (
        SQUARE + "claim 1 = 0",
        [["prove", [["dimension", {"poly": "0|0|1"}], LAST]]],
    ),
    "an identity that is not square": (
        SQUARE + "claim A = 0",
        [["prove", [["definition", {"poly": "n|1|1"}], LAST]]],
    ),
    "a polynomial for a premise": (
        SQUARE + "claim A = 0",
        [["prove", [["combination", [UNIT, A, UNIT]], LAST]]],
    ),
    "a reason that is no rule": (SQUARE + "claim A = 0", [["prove", [["hypothesis", A], LAST]]]),
    "a simplification that is no equation": (
        SQUARE + "assume A is psd\nlet B = A\nclaim B = 0",
        [["simplify", [LAST]]],
    ),
    "an absurd invariant": (
        COUNTER,
        [["invariants", [["t"], [ABSURD]]], ["invariant", None], ONE_IS_PSD],
    ),
    "a hidden state called known": (
        HIDDEN,
        [ONE_IS_PSD, ["simplify", None], ["invariants", [["z"], []]]],
    ),
    "an observation left out": (
        "random x ~ Normal(0, 1)\nrandom y ~ Normal(0, 1)\nclaim E[x | y, x] = 0",
        [ONE_IS_PSD, ONE_IS_PSD, ["order", [[0]]]],
    ),
}


def forged(answers, letters=(["symbol", "A"],)):
    return {"format": FORMAT, "letters": list(letters), "answers": answers, "lemmas": {}}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_proves_nothing(name):
    text, answers = FORGERIES[name]
    checked = replayed(parse(text), forged(answers))
    assert checked is None or not checked.outcomes[-1].proved


def test_an_honest_certificate_made_the_same_way_is_accepted():
    proof = [["squares", [{"ratio": "1"}, [], None, A]], LAST]
    assert replay(parse(SQUARE + "claim A' A is psd"), forged([["prove", proof]])).complete


@pytest.mark.parametrize(
    ("hypothesis", "premises", "bound", "is_true"),
    [
        ("A is psd", [1, 0], "1 + tr(A)", True),
        ("A is psd", [1, 0], "1 + 2 tr(A)", False),
        ("A is symmetric", [1, 0], "1 + tr(A)", False),
        ("A is symmetric", [0, 1], "det(A) (1 + tr(A^+))", False),
    ],
)
def test_det_tangent_needs_both_premises_and_gives_no_more(hypothesis, premises, bound, is_true):
    program = parse(f"{SQUARE}assume {hypothesis}\nclaim det(I + A) >= {bound}")
    tangent = ["det_tangent", *({"fact": place} for place in premises)]
    proof = [["squares", [1, [], None, UNIT]], tangent, LAST]
    checked = replayed(program, forged([["prove", proof]]))
    assert bool(checked and checked.complete) == is_true
    assert (check_program(program).verdict == "refuted") != is_true


def test_a_letter_defined_by_itself_is_refused():
    certificate = forged([["prove", [["definition", A], LAST]]], [["name", "n|n|1 0"]])
    with pytest.raises(Rejected, match="malformed"):
        replay(parse(SQUARE + "claim A = 0"), certificate)


@pytest.mark.parametrize("prefix", ["block", "det", "order", "pinv", "adaptive", "gauss"])
def test_a_damaged_certificate_is_refused_or_still_valid(prefix):
    rng = Random(prefix)
    result = check(sorted((ROOT / "tests" / "corpus" / "true").glob(f"{prefix}-*"))[1])
    survivors = [replayed(result.program, corrupt(result.certificate, rng)) for _ in range(60)]
    assert survivors.count(None) > 20
    for seed, checked in enumerate(filter(None, survivors)):
        assert not list(false_facts(result.program, checked, seed))


KEYS = st.sampled_from(["fact", "poly", "ratio", "size", "node", "format", "answers", "letters"])
WORDS = st.sampled_from(["prove", "squares", "penrose", "symbol", "A", "n|n|1 0", "n", "Given"])
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=8) | WORDS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=12,
)


@given(JSON)
def test_arbitrary_data_proves_nothing_and_raises_nothing_else(data):
    program = parse(SQUARE + "claim A = 0")
    for certificate in (data, forged(data), forged([["prove", data]]), forged([["prove", [data]]])):
        checked = replayed(program, certificate)
        assert checked is None or not checked.complete


def test_a_term_of_weight_zero_is_no_term():
    proof = ["prove", [["squares", [1, [], None, A], [1, [], None, {"poly": "n|n|0"}]], LAST]]
    certificate = {"format": FORMAT, "letters": [["symbol", "A"]], "answers": [proof], "lemmas": {}}
    checked = replay(parse(SQUARE + "claim A' A is psd"), certificate)
    assert checked.complete
    assert not checked.ledger.journal[0].arguments[1][3].terms
