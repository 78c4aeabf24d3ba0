"""Files and certificates that a release wrote open, whole, in every later one. Never regenerate."""

import json

import pytest
from outside import ROOT

from schur.kernel import FORMAT, RULES, replay
from schur.language import load

RELEASED = ROOT / "tests" / "released"
CERTIFICATES = sorted(RELEASED.glob("*/*.json"))


def replayed(path):
    return replay(load(path.with_suffix(".schur")), json.loads(path.read_text()))


@pytest.mark.parametrize("path", CERTIFICATES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_certificate_still_proves_its_file(path):
    assert replayed(path).complete


def test_the_present_format_is_covered_with_every_rule():
    paths = sorted((RELEASED / f"format-{FORMAT}").glob("*.json"))
    outcomes = [outcome for path in paths for outcome in replayed(path).outcomes]
    used = {name for outcome in outcomes for kind, name in outcome.basis if kind == "rule"}
    assert used == set(RULES)
