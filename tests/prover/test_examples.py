"""Exact examples keep the search away from false subgoals, and never from true ones."""

from schur.kernel.rules import psd, zero
from schur.kernel.theorem import check
from schur.language import parse
from schur.prover.advisor import Advisor, Strategy
from schur.prover.knowledge import NORMAL, QUICK

ORDERED = "dim n\nmatrix A, B : n x n, pd\nassume A <= B\nrandom x ~ Normal(0, A)\n"


def examples_after(text, effort=NORMAL):
    program = parse(text)
    advisor = Advisor(program, Strategy(effort), {})
    check(program, advisor.ledger, lambda use: False)
    return advisor.known.examples, advisor.ledger


def test_a_false_goal_is_refuted_and_a_true_one_supported():
    examples, ledger = examples_after(ORDERED)
    a, b = ledger.ring.symbols["A"], ledger.ring.symbols["B"]
    gap = ledger.ring.apply("pinv", a) - ledger.ring.apply("pinv", b)
    assert examples.support(psd(gap))
    assert examples.refute(psd(-gap))
    assert examples.refute(zero(a @ b - b @ a))


def test_an_example_counts_only_where_the_hypotheses_in_sight_hold():
    examples, ledger = examples_after(ORDERED)
    a, b = ledger.ring.symbols["A"], ledger.ring.symbols["B"]
    ledger.enter(zero(a @ b - b @ a), "hypothesis")
    assert not examples.refute(zero(a @ a @ b - b @ a @ a))


def test_nothing_is_said_of_noise_or_in_a_quick_search():
    examples, ledger = examples_after(ORDERED)
    noise = zero(ledger.ring.symbols["x~"])
    assert not examples.refute(noise)
    assert not examples.support(noise)
    examples, ledger = examples_after(ORDERED, QUICK)
    assert not examples.refute(zero(ledger.ring.symbols["A"]))
