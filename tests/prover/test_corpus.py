"""Every true statement of the corpus is proved as it stands, and no false one is."""

import pytest
from outside import ROOT

import schur
from schur.checking import check_program
from schur.language import load
from schur.prover.advisor import Advisor

CORPUS = ROOT / "tests" / "corpus"
FALSE = sorted(CORPUS.glob("false/*.schur"))
TRUE = sorted(set(CORPUS.glob("*/*.schur")) - set(FALSE))
FURTHER = (ROOT / "tests" / "prover" / "further.txt").read_text().split("\n== ")[1:]


@pytest.fixture(autouse=True)
def the_prover_makes_no_slips(monkeypatch):
    monkeypatch.setattr(Advisor, "SLIPS", ())


@pytest.mark.parametrize("path", TRUE, ids=lambda path: path.stem)
def test_true_statement_is_proved_and_has_a_witness(path):
    result = schur.check(path)
    assert result.verdict == "proved", str(result)
    assert all(claim.witnessed for claim in result.claims)


@pytest.mark.parametrize("path", FALSE, ids=lambda path: path.stem)
def test_false_statement_is_refuted(path):
    assert schur.check(path).verdict == "refuted"


@pytest.mark.parametrize("path", FALSE, ids=lambda path: path.stem)
def test_false_statement_is_not_proved_when_the_refuter_is_off(path):
    assert check_program(load(path), refute=False).verdict == "unknown"


@pytest.mark.parametrize("entry", FURTHER, ids=lambda entry: entry.split("\n")[0])
def test_further_statement_is_proved(entry):
    result = schur.check(entry.split("\n", 1)[1])
    assert result.verdict == "proved", str(result)
