"""Our own pages, the originals of their companions, and a large library on other subjects."""

import re
import tarfile
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice

import pytest
from outside import DATA, ROOT, needs_shared
from printed.spoiling import RESPELLINGS, misprints, replaced

from schur import exact, tree
from schur.checking import check
from schur.cli.main import main
from schur.language import parse
from schur.language.latex.atoms import atoms
from schur.language.latex.links import links
from schur.language.resolve import resolve_expression, resolve_relation
from schur.language.surface import Fault
from schur.library.markup import find_formulas
from schur.library.page import parse_page, read_page
from schur.printed import check_printed
from schur.printed.draft import draft_companion
from schur.printed.formulas import occurrences
from schur.printed.pages import decide
from schur.printed.places import Places, edited
from schur.printed.reading import read_links

THEOREMS = ROOT / "theorems"
CORE = [
    "cor-gp-regression-posterior-predictive-law",
    "thm-gaussian-conditional-law-of-random-effects",
    "thm-adaptive-finite-candidate-gp-search-posterior-correct",
]
OTHERS = [
    "lem-gp-regression-observed-covariance-invertibility",
    "lem-marginal-covariance-of-linear-mixed-model",
    "lem-one-step-kalman-gaussian-conditioning",
    "lem-positive-noise-regularizes-observed-covariance",
    "lem-reml-error-contrast-covariance-is-positive-definite",
    "lem-woodbury-dplr-bilinear-inverse",
    "thm-finite-gaussian-process-posterior-and-predictive-laws",
    "thm-known-covariance-blup-for-random-effects",
    "thm-multivariate-normal-conditional-law",
]
ORIGINALS = [pytest.param(DATA / "pages", name, marks=needs_shared) for name in CORE + OTHERS]
PAGES = [(THEOREMS, name) for name in CORE] + ORIGINALS


@cache
def companion(name):
    return check(THEOREMS / f"{name}.schur")


@cache
def checked(folder, name):
    return check_printed(read_page(folder / f"{name}.md"), companion(name))


def proved_formulas(folder, name):
    return {link.formula for link in checked(folder, name).relations if link.status == "proved"}


@pytest.mark.parametrize(("folder", "name"), PAGES)
def test_a_companion_passes_beside_its_page(folder, name):
    result = checked(folder, name)
    assert [link for link in result.relations if link.fails] == []
    assert result.verdict == "proved"
    assert result.coverage["proved"]


@needs_shared
def test_nine_in_ten_matrix_and_moment_relations_are_checked():
    """Counted: each equation, order or law that is not outside the language, set aside or not."""
    statuses = [
        link.status
        for name in OTHERS
        for link in checked(DATA / "pages", name).relations
        if link.status != "outside" and not link.bound_to
        if not re.search(r"\\(in|mapsto)\b", link.link)
    ]
    assert statuses.count("proved") >= 0.9 * len(statuses)


def holds_on_exact_instances(reading, program):
    claim = tree.Claim(reading.relations)
    extended = tree.Program(edited(program.statements, {id(reading.place.below): [claim]}, ()))
    instances = islice(exact.instances(extended, claim), 3)
    return {exact.evaluate(extended, claim, each).status for each in instances} == {"holds"}


@pytest.mark.parametrize(("folder", "name"), PAGES[:2] + ORIGINALS)
def test_each_misprint_fails_at_its_formula_unless_it_is_still_true(folder, name):
    program, proved = companion(name).program, proved_formulas(folder, name)
    places = Places(program)
    spoilt = [
        read_links([replace(found, formula=replace(found.formula, latex=latex))], places)
        for found in occurrences(read_page(folder / f"{name}.md"))
        if found.formula in proved
        for latex in misprints(found.formula.latex)
    ]
    results = iter(decide([link for formula in spoilt for link in formula], companion(name)))
    caught = 0
    for formula in spoilt:
        if any(result.fails for result in list(islice(results, len(formula)))):
            caught += 1
        else:
            read = [link for link in formula if link.place]
            assert read, formula[0].result.link
            assert all(holds_on_exact_instances(link, program) for link in read), read[0].result
    assert caught >= len(spoilt) * 0.75


@pytest.mark.parametrize(("folder", "name"), PAGES)
def test_a_misprint_makes_the_command_exit_1_at_its_line(folder, name, tmp_path, capsys):
    formula = max(
        proved_formulas(folder, name),
        key=lambda f: (f.latex.count("+"), f.latex.count("^T"), f.line, f.column),
    )
    page = tmp_path / f"{name}.md"
    text = (folder / page.name).read_text(encoding="utf-8")
    page.write_text(replaced(text, {formula: next(misprints(formula.latex))}), encoding="utf-8")
    assert main(["check", str(page), "--companion", str(THEOREMS)]) == 1
    failed = re.findall(r"line (\d+): (?:refuted|undecided|unreadable)", capsys.readouterr().out)
    assert failed
    assert {int(line) - formula.line for line in failed} <= {*range(formula.latex.count("\n") + 1)}


@pytest.mark.parametrize(("folder", "name"), PAGES)
def test_a_respelling_changes_no_reading(folder, name):
    def readings(text):
        found = read_links(occurrences(parse_page(text)), places)
        return [(link.result.status, link.place, link.relations) for link in found]

    places, text = Places(companion(name).program), (folder / f"{name}.md").read_text("utf-8")
    formulas, expected = [found.formula for found in occurrences(parse_page(text))], readings(text)
    for pattern, respelt in RESPELLINGS:
        changes = {formula: re.sub(pattern, respelt, formula.latex) for formula in formulas}
        assert readings(replaced(text, changes)) == expected, pattern


@cache
def library():
    with tarfile.open(DATA / "library.tar.xz") as archive:
        return [archive.extractfile(m).read().decode() for m in archive if m.name.endswith(".md")]


@needs_shared
def test_the_reader_gets_through_a_whole_library():
    model = "dim n\nmatrix A, B, X, Y : n x n\nvector u, v, x, y : n\nscalar a, b, c, r, s, t\n"
    place = Places(parse(model)).statement
    formulas = [found.latex for text in library() for found, *_ in find_formulas(text, 1, 1)]
    read = 0
    for latex in set(formulas):
        with suppress(Fault):
            row = atoms(latex)
            found = links(row)
            for link in found:
                with suppress(Fault):
                    read += len(resolve_relation(place.reader.relation(link, row), place.scope))
            if not found:
                resolve_expression(place.reader.expressions.read(row, 0), place.scope)
    assert len(formulas) > 155_000
    assert read > 500


@needs_shared
def test_drafts_of_real_pages_parse():
    pages = [path.read_text("utf-8") for path in (DATA / "pages").iterdir()] + library()[::100]
    for page in map(parse_page, pages):
        drafted = parse(draft_companion(page)).statements
        labels = [line.label for line in drafted if isinstance(line, tree.Step)]
        assert labels == list(dict.fromkeys(step.label for step in page.steps))
