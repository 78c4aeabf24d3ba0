from dataclasses import replace

import pytest
from libraries import LEMMA, THEOREM_TEXT, formal_library, pages, write_library

from schur.cli import build
from schur.cli.main import main
from schur.report.plots import calibration_plot, convergence_plot
from schur.validation.results import (
    Calibration,
    ClaimValidation,
    Convergence,
    FileValidation,
    Outcome,
)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def theorem_page(project):
    return (project / "site" / "thm-whitening.html").read_text(encoding="utf-8")


def test_build_proves_validates_and_reports(project, capsys):
    formal_library(project / "theorems")
    assert main(["build"]) == 0
    printed = capsys.readouterr()
    assert "Proving 2/2" in printed.err
    assert "2 proved, 1 cited only" in printed.out
    assert "2 passed" in printed.out
    assert main(["prove", "--check"]) == main(["replay"]) == 0
    assert theorem_page(project).count('<svg class="plot"') == 2
    assert "Is each hypothesis needed?" in theorem_page(project)

    assert main(["report"]) == 0
    assert "Not validated" in theorem_page(project)


@pytest.mark.parametrize(
    ("changed", "status", "said"),
    [
        ({"text": THEOREM_TEXT.replace("VV^{-1} = V^{-1}", "VV^{-1} = V")}, 1, "refuted"),
        ({"lemma": LEMMA + "claim A + R = R"}, 2, "lem-noise.schur:5"),
    ],
)
def test_a_fault_is_named_and_the_site_still_written(project, capsys, changed, status, said):
    formal_library(project / "theorems", **changed)
    assert main(["build"]) == status
    assert said in capsys.readouterr().out
    assert "What fails" in theorem_page(project)


def test_a_rejection_fails_the_build_even_if_the_kernel_proved_it(project, monkeypatch):
    claim = ClaimValidation(4, "claim", (Outcome("exact", "rejected", "the sides differ"),))
    rejected = FileValidation("", (claim,))
    monkeypatch.setattr(
        build, "validate", lambda files, *_: [replace(rejected, path=p) for p in files]
    )
    write_library(project / "mine", {"lem-noise.schur": LEMMA})
    assert main(["build", "mine", "--out", "out"]) == 1
    for name in ("index.html", "lem-noise.html"):
        assert "ejected by validation" in (project / "out" / name).read_text(encoding="utf-8")


def test_a_library_with_nothing_to_prove_is_not_a_pass(project):
    pages(project / "theorems", {"a": []})
    assert main(["build"]) == 2
    assert not (project / "site").exists()


def test_values_off_the_scale_are_drawn_at_its_edge():
    huge = float("inf")
    plots = calibration_plot(Calibration((-1.0, 1.0), (-huge, huge), 2))
    plots += convergence_plot(Convergence(1, (10, 100), (0.0, huge), (0.3, 0.1), (0.9, 0.3)))
    assert plots.count('cy="10') == plots.count('cy="208') == 2
