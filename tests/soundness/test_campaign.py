"""A short campaign, and the proof that it would notice a faulty kernel."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from soundness.campaign import KINDS, Tally, trial
from soundness.corruption import false_facts

from schur.kernel import replay, rules
from schur.kernel.laws import Laws
from schur.kernel.meaning import Scope
from schur.language import parse
from schur.prover.knowledge import QUICK
from schur.prover.search import search

EFFORT = 2_000


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_false_is_accepted(kind):
    tally = Tally()

    @settings(max_examples=8 if kind in ("loops", "theorem mutants") else 40)
    @given(st.randoms(use_true_random=True))
    def campaign(rng):
        trial(kind, rng, EFFORT, tally)
        assert not tally.holes, tally.holes[0]

    campaign()
    assert tally.counts["proved"]


def _finds_a_hole(kind, files):
    tally = Tally()
    for seed in range(files):
        trial(kind, Random(seed), EFFORT, tally, corruptions=0)
        if tally.holes:
            return True
    return False


def test_it_notices_an_inverse_that_is_taken_for_granted(monkeypatch):
    monkeypatch.setattr(
        Scope, "need_defined", lambda self, fact, _: self.laws.ledger.enter(fact, "")
    )
    assert _finds_a_hole("algebra", 300)


def test_it_notices_a_false_fact_that_no_claim_rests_on():
    program = parse("dim n\nmatrix A : n x n, pd\nclaim A = A\n")
    checked = replay(program, search(program, QUICK).certificate())
    assert not list(false_facts(program, checked, seed=0))
    planted = checked.ledger.enter(rules.psd(-checked.ledger.ring.symbols["A"]), "planted")
    assert list(false_facts(program, checked, seed=0)) == [planted]


def test_it_notices_noise_that_is_wrongly_taken_as_gaussian(monkeypatch):
    draw = Laws.draw
    monkeypatch.setattr(
        Laws, "draw", lambda self, name, covariance, _: draw(self, name, covariance, True)
    )
    assert _finds_a_hole("laws", 300)
