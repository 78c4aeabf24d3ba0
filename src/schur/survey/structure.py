"""The structure checks of a whole library: its graph, its links, and certificates against tags."""

from collections.abc import Iterator

from schur.library.entry import Entry, Finding
from schur.library.page import read_page
from schur.survey.evidence import Evidence
from schur.survey.standing import Survey
from schur.survey.support import supports


def check_structure(survey: Survey) -> list[Finding]:
    """Errors come before warnings, and each in the order of files and lines."""
    findings = [*survey.library.left_out, *_cycles(survey)]
    for name, entry in survey.library.entries.items():
        findings += [*entry.findings, *_dangling(survey, entry)]
        if name in survey.evidence:
            findings += _against_companion(survey, entry, survey.evidence[name])
    return sorted(findings, key=lambda finding: (finding.severity, finding.path, finding.line))


def _cycles(survey: Survey) -> Iterator[Finding]:
    for cycle in survey.graph.cycles():
        message = "a cycle: " + " needs ".join(cycle)
        yield Finding("cycle", cycle[0], survey.entries[cycle[0]].path, 0, message)


def _dangling(survey: Survey, entry: Entry) -> Iterator[Finding]:
    entries, aliases = survey.library.entries, survey.library.aliases
    for name in entry.deps:
        if name not in entries and name not in aliases:
            message = f"{entry.id} depends on {name}, which is not in the library"
            yield Finding("dangling-dependency", entry.id, entry.path, 0, message)
    for name in entry.links:
        if name not in entries and name not in aliases and name not in entry.deps:
            message = f"[[{name}]] is not in the library"
            yield Finding("dangling-link", entry.id, entry.path, 0, message)


def _against_companion(survey: Survey, entry: Entry, evidence: Evidence) -> Iterator[Finding]:
    from schur.tree import Step

    if error := evidence.error:
        yield Finding("unreadable", entry.id, entry.companion, error.line, error.message)
    if error or not entry.page:
        return
    page = read_page(survey.library.folder / entry.page)
    labels = {"", *(passage.label for passage in page.passages)}
    for step in evidence.statements(Step):
        if step.label not in labels:
            message = f"the page has no step {step.label}"
            yield Finding("missing-step", entry.id, entry.companion, step.line, message)
    for basis in evidence.bases:
        if basis.label not in labels:
            message = f"the page has no fact {basis.label}"
            yield Finding("missing-fact", entry.id, entry.companion, basis.line, message)
    for lemma in evidence.lemmas:
        if lemma in survey.entries and not survey.graph.rests_on(entry.id, [lemma]):
            message = f"the certificate uses {lemma}, which is not among the page's dependencies"
            yield Finding("uncited-lemma", entry.id, entry.page, 0, message)
    for support in supports(page, evidence, survey.library.resolve):
        place = (entry.id, entry.page, support.step.line)
        says = (
            f"the certificate of step {support.step.label} uses {{}}, which the step does not cite"
        )
        for lemma in support.uncited_lemmas:
            yield Finding("uncited-lemma", *place, says.format(lemma))
        for label in support.uncited_steps:
            yield Finding("uncited-step", *place, says.format(f"step {label}"))
