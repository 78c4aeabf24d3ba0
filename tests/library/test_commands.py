import json

import pytest
from libraries import LEMMA, THEOREM, THEOREM_TEXT, formal_library, pages

from schur.cli.main import main
from schur.survey.standing import surveyed

DIAMOND = {"top": ["left", "right"], "left": ["base"], "right": ["base", "left"], "base": []}


def test_the_tree_shows_each_result_once(tmp_path, capsys):
    assert main(["tree", "top", str(pages(tmp_path, DIAMOND))]) == 0
    assert capsys.readouterr().out == (
        "top  (cited only)\n"
        "├─ left  (cited only)\n"
        "│  └─ base  (cited only)\n"
        "└─ right  (cited only)\n"
        "3 results within 2 steps\n"
    )


def test_the_tree_of_users(tmp_path, capsys):
    main(["tree", "right", str(pages(tmp_path, DIAMOND)), "--users", "--depth", "all"])
    assert capsys.readouterr().out.endswith("└─ top  (cited only)\n1 result in all\n")


def test_a_misspelt_id_gets_a_suggestion(tmp_path, capsys):
    assert main(["tree", "rihgt", str(pages(tmp_path, DIAMOND))]) == 2
    assert "did you mean right?" in capsys.readouterr().err


def test_the_graph_as_json_and_dot(tmp_path, capsys):
    folder = str(pages(tmp_path, {"a": ["b", "'say \"c\"'"], "b": []}))
    main(["graph", folder])
    graph = json.loads(capsys.readouterr().out)
    assert graph["edges"] == [["b", "a"], ['say "c"', "a"]]
    assert [node["status"] for node in graph["nodes"]] == ["cited", "cited", "missing"]
    main(["graph", folder, "--format", "dot"])
    assert '  "b" -> "a"\n  "say \\"c\\"" -> "a"\n' in capsys.readouterr().out


def test_an_edge_that_a_certificate_uses_is_told_from_a_cited_one(tmp_path, capsys):
    main(["graph", str(formal_library(tmp_path, deps=["lem-noise", "def-covariance"]))])
    graph = json.loads(capsys.readouterr().out)
    assert len(graph["edges"]) == 2
    assert graph["used"] == [["lem-noise", "thm-whitening"]]


@pytest.mark.parametrize(
    ("changed", "status"),
    [
        ({}, "grounded"),
        ({"deps": ["lem-noise", "def-covariance"]}, "proved"),
        ({"deps": ["lem-noise", "lem-absent"]}, "proved"),
        ({"theorem": THEOREM.replace("by rule moments", "cited")}, "proved"),
        ({"theorem": THEOREM.replace("fact F2 by rule moments", "")}, "proved"),
        ({"theorem": THEOREM.replace("by rule moments", "by theorem def-covariance")}, "proved"),
        ({"theorem": THEOREM.replace("= V^-1", "= V")}, "refuted"),
        ({"text": THEOREM_TEXT.replace("VV^{-1} = V^{-1}", "VV^{-1} = V")}, "refuted"),
        ({"lemma": LEMMA + "claim ("}, "error"),
    ],
)
def test_where_a_theorem_stands(tmp_path, changed, status):
    with surveyed(formal_library(tmp_path, **changed)) as survey:
        assert survey.status["thm-whitening"] == status
