import json
from dataclasses import replace

import pytest
from libraries import PROOF, THEOREM, THEOREM_TEXT, formal_library, page, pages, write_library

from schur.cli.main import main
from schur.survey.standing import surveyed
from schur.survey.structure import check_structure


def structure(folder, capsys, *options):
    status = main(["structure", str(folder), "--json", *options])
    return status, json.loads(capsys.readouterr().out)["findings"]


def test_a_sound_library_has_no_findings(tmp_path, capsys):
    assert structure(pages(tmp_path, {"a": [], "b": ["a"]}), capsys, "--strict") == (0, [])


def test_dangling_dependencies_and_cycles(tmp_path, capsys):
    status, found = structure(pages(tmp_path, {"a": ["b"], "b": ["a"], "c": ["d"]}), capsys)
    assert status == 1
    assert [(f["check"], f["id"]) for f in found] == [("cycle", "a"), ("dangling-dependency", "c")]
    assert found[0]["message"] == "a cycle: a needs b needs a"


@pytest.mark.parametrize(
    ("old", "new", "check", "status"),
    [
        ("step. [F1]", "step. [F1, L2]", "missing-fact", 1),
        ("step. [F1]", "step. [F1, step 2.1]", "later-step", 1),
        ("step. [F1]", "step. [F1, step 1.1]", "later-step", 1),
        ("[step 1.1]", "[step 1.1, discharge-induction: step 7.1]", "missing-step", 1),
        ("2.1 The", "1.1 Again. [F1]\n\n2.1 The", "duplicate-label", 1),
        ("[F1] A fact.", "[F1] A fact.\n\n[F1] Another.", "duplicate-label", 1),
        ("step. [F1]", "step. [algebra]", "unused-fact", 0),
        ("[step 1.1]", "[F1]", "unused-step", 0),
        ("A fact.", "A fact. [[nowhere]]", "dangling-link", 0),
    ],
)
def test_a_fault_within_a_page(tmp_path, capsys, old, new, check, status):
    write_library(tmp_path, {"a.md": page("a", body=PROOF.replace(old, new))})
    exit_status, found = structure(tmp_path, capsys)
    assert (exit_status, [finding["check"] for finding in found]) == (status, [check])
    assert structure(tmp_path, capsys, "--strict")[0] == 1


def test_a_certificate_that_uses_only_what_is_cited(tmp_path, capsys):
    assert structure(formal_library(tmp_path), capsys) == (0, [])


@pytest.mark.parametrize(
    ("changed", "check", "named"),
    [
        ({"text": THEOREM_TEXT.replace("$. [F1]", "$. [algebra]")}, "uncited-lemma", "lem-noise"),
        ({"deps": []}, "uncited-lemma", "lem-noise"),
        ({"theorem": THEOREM.replace("fact F2", "fact F7")}, "missing-fact", "F7"),
        ({"theorem": THEOREM + "step 9.1\n"}, "missing-step", "9.1"),
    ],
)
def test_a_companion_at_odds_with_its_page(tmp_path, capsys, changed, check, named):
    status, found = structure(formal_library(tmp_path, **changed), capsys)
    errors = [finding for finding in found if finding["severity"] == "error"]
    assert (status, errors[0]["check"]) == (1, check)
    assert named in errors[0]["message"]


@pytest.mark.parametrize(("tags", "expected"), [("[F2, step 1.1]", []), ("[F2]", ["uncited-step"])])
def test_a_certificate_that_rests_on_an_earlier_step(tmp_path, tags, expected):
    text = THEOREM_TEXT.replace("[F2, step 1.1]", tags)
    with surveyed(formal_library(tmp_path, text=text)) as survey:
        evidence = survey.evidence["thm-whitening"]
        first, last = evidence.result.claims
        # The prover is free to go straight to the lemma, so the route is fixed here.
        result = replace(evidence.result, claims=(first, replace(last, rests_on=(first.line,))))
        found = check_structure(
            replace(survey, evidence={"thm-whitening": replace(evidence, result=result)})
        )
    assert [finding.check for finding in found if finding.severity == "error"] == expected
