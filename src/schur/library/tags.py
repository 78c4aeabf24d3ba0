"""What each step of a page cites, and the checks on that which need no other file."""

import re
from collections.abc import Iterator

from schur.library import markup
from schur.library.entry import Check, Finding
from schur.library.page import Page, Passage

_CITING_TAG = re.compile(rf"{markup.FACT_LABEL}\b|{markup.STEP_LABEL}$|.*\b[Ss]teps?\s*\d")


def tag_labels(tag: str) -> list[str]:
    """The facts and steps that one tag names: `F2`, `step 1.1`, `discharge-induction: step 2.1`."""
    return markup.LABEL.findall(tag) if _CITING_TAG.match(tag) else []


def tagged(step: Passage) -> list[str]:
    return list(dict.fromkeys(label for tag in step.tags for label in tag_labels(tag)))


def mentioned(passage: Passage) -> list[str]:
    """The facts and steps that a passage names in its running text."""
    found = markup.MENTION.findall(markup.prose_only(passage.text))
    return list(
        dict.fromkeys(label for mention in found for label in markup.LABEL.findall(mention))
    )


def is_step(label: str) -> bool:
    return label[0].isdigit()


def check_tags(page: Page, path: str) -> Iterator[Finding]:
    for check, passage, message in (*_bad_tags(page), *_unused(page)):
        yield Finding(
            check, page.id, path, passage.line, f"{passage.kind} {passage.label} {message}"
        )


def _bad_tags(page: Page) -> Iterator[tuple[Check, Passage, str]]:
    labels = {passage.label for passage in page.passages}
    above: set[str] = set()
    for passage in (*page.facts, *page.steps):
        if passage.label in above:
            yield "duplicate-label", passage, "is there twice"
        for label in tagged(passage):
            if label not in labels and is_step(label):
                yield "missing-step", passage, f"cites step {label}, which the page does not have"
            elif label not in labels:
                yield "missing-fact", passage, f"cites fact {label}, which the page does not have"
            elif label not in above:
                yield "later-step", passage, f"cites step {label}, which does not come before it"
        above.add(passage.label)


def _unused(page: Page) -> Iterator[tuple[Check, Passage, str]]:
    """The last step of a proof concludes it, so nothing need cite that one."""
    if not page.steps:
        return
    cited = {
        label
        for passage in (*page.facts, *page.steps)
        for label in (*tagged(passage), *mentioned(passage))
        if label != passage.label
    }
    for fact in page.facts:
        if fact.label not in cited:
            yield "unused-fact", fact, "is cited by no step"
    for section in page.sections:
        for step in [passage for passage in section.passages if passage.kind == "step"][:-1]:
            if step.label not in cited:
                yield "unused-step", step, "is cited by no later step"
