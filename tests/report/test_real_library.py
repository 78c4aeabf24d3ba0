import json

from outside import DATA, needs_shared

from schur.cli.main import main
from schur.library.page import read_page
from schur.survey.standing import surveyed
from schur.survey.structure import check_structure

pytestmark = needs_shared


def test_the_whole_archive_is_reported(tmp_path):
    assert main(["report", str(DATA / "library.tar.xz"), "--out", str(tmp_path)]) == 0
    graph = json.loads((tmp_path / "graph.json").read_text(encoding="utf-8"))
    assert (len(graph["nodes"]), len(graph["edges"])) == (2859, 22848)
    assert all((tmp_path / f"{node['id']}.html").is_file() for node in graph["nodes"])
    largest = (tmp_path / "rem-rn-conventions-and-scope.html").read_text(encoding="utf-8")
    assert "<strong>167 results</strong>" in largest


def test_the_archive_has_one_structural_error():
    with surveyed(DATA / "library.tar.xz") as survey:
        errors = [(f.check, f.id) for f in check_structure(survey) if f.severity == "error"]
        pages = [read_page(survey.library.folder / e.page) for e in survey.entries.values()]
    assert errors == [("missing-fact", "ex-sierpinski-space-is-normal-and-not-completely-regular")]
    assert sum(len(page.facts) for page in pages) == 10301
    assert sum(len(page.steps) for page in pages) == 12922


def test_the_core_pages_have_the_recorded_structure():
    for theorem in json.loads((DATA / "structure.json").read_text(encoding="utf-8"))["theorems"]:
        page = read_page(DATA / "pages" / f"{theorem['id']}.md")
        assert {fact.label: list(fact.links) for fact in page.facts} == theorem["facts"]
        assert {step.label: list(step.tags) for step in page.steps} == theorem["steps"]
