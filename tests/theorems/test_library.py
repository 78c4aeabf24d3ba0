"""The shipped pages and companions: proved, well cited, and shaped like the originals."""

import json
import re

import pytest
from outside import DATA, ROOT, needs_shared

from schur import tree
from schur.kernel import RULES
from schur.library.loading import load_library
from schur.library.page import read_page
from schur.survey.standing import survey
from schur.survey.structure import check_structure

THEOREMS = ROOT / "theorems"
GP = "cor-gp-regression-posterior-predictive-law"
EFFECTS = "thm-gaussian-conditional-law-of-random-effects"
SEARCH = "thm-adaptive-finite-candidate-gp-search-posterior-correct"
IDS = sorted(path.stem for path in THEOREMS.glob("*.md"))


@pytest.fixture(scope="module")
def library():
    return survey(load_library(THEOREMS))


def notes(library, theorem_id, kind):
    program = library.evidence[theorem_id].result.program
    return [node for node in tree.walk(program) if isinstance(node, kind)]


@pytest.mark.parametrize("theorem_id", IDS)
def test_every_claim_is_proved_and_has_an_instance(library, theorem_id):
    claims = library.evidence[theorem_id].result.claims
    assert [(c.line, c.reason) for c in claims if c.verdict != "proved"] == []
    assert [c.line for c in claims if not c.witnessed] == []


@pytest.mark.parametrize("theorem_id", IDS)
def test_every_printed_formula_is_checked_or_set_aside(library, theorem_id):
    assert library.evidence[theorem_id].printed.verdict == "proved"


@pytest.mark.parametrize("theorem_id", IDS)
def test_each_step_makes_a_claim_and_each_fact_has_a_basis(library, theorem_id):
    page = read_page(THEOREMS / f"{theorem_id}.md")
    claimed = {claim.step for claim in library.evidence[theorem_id].result.claims}
    assert claimed == {"", *(step.label for step in page.steps)}
    bases = notes(library, theorem_id, tree.FactBasis)
    assert sorted(b.label for b in bases) == sorted(fact.label for fact in page.facts)
    assert {name for b in bases if b.kind == "rule" for name in b.names} <= RULES.keys()


def test_the_structure_checks_find_nothing(library):
    assert [f"{f.place}: {f.message}" for f in check_structure(library)] == []


@pytest.mark.parametrize(("theorem_id", "count"), [(GP, 24), (EFFECTS, 62)])
def test_results_within_two_steps(library, theorem_id, count):
    assert sum(map(len, library.graph.beneath(theorem_id, 2))) == count


@pytest.mark.parametrize("theorem_id", [GP, EFFECTS, SEARCH])
def test_core_companions_apply_the_theorems_behind_their_facts(library, theorem_id):
    bases = notes(library, theorem_id, tree.FactBasis)
    named = {name for basis in bases if basis.kind == "theorem" for name in basis.names}
    assert named and named <= {use.theorem_id for use in notes(library, theorem_id, tree.Use)}


def test_the_search_is_proved_by_induction(library):
    final = [c for c in library.evidence[SEARCH].result.claims if c.step == "4.1"]
    assert final and all({"induction", "history"} <= set(claim.rules) for claim in final)


@needs_shared
def test_core_pages_keep_the_originals_structure(library):
    structure = json.loads((DATA / "structure.json").read_text())
    for original in structure["theorems"]:
        page = read_page(THEOREMS / f"{original['id']}.md")
        assert (page.kind, list(page.deps)) == (original["kind"], original["deps"])
        assert {fact.label: list(fact.links) for fact in page.facts} == original["facts"]
        assert {step.label: list(step.tags) for step in page.steps} == original["steps"]
    for name, original in structure["dependencies"].items():
        assert list(library.graph.deps[name]) == original["deps"]
        assert library.entries[name].kind == original["kind"]


@needs_shared
def test_no_page_shares_a_run_of_words_with_an_original():
    def runs(path, length=6):
        text = " ".join(passage.text for passage in read_page(path).passages)
        prose = re.sub(r"\$\$.*?\$\$|\$.*?\$|\[\[.*?\]\]", " | ", text, flags=re.S)
        words = re.findall(r"[a-z]+|\|", prose.lower())
        found = zip(*(words[i:] for i in range(length)), strict=False)
        return {run for run in found if run.count("|") < 2}

    theirs = set().union(*map(runs, (DATA / "pages").glob("*.md")))
    assert {run for path in THEOREMS.glob("*.md") for run in runs(path) & theirs} == set()
