"""A page's result as text for the terminal, and as JSON data."""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import indent
from typing import Any

from schur import views
from schur.printed.reading import UNBOUND
from schur.printed.results import PageResult, PrintedResult
from schur.results import FileResult

_IN_WORDS = {"outside": "outside the language"}


def page_text(result: PageResult) -> str:
    """Each link that was not proved, then the counts."""
    if result.error:
        return f"error: {result.error}"
    lines = [_link_text(link) for link in result.relations if link.status != "proved"]
    counts = (f"{n} {_IN_WORDS.get(status, status)}" for status, n in result.coverage.items())
    lines.append(f"printed: {', '.join(counts)}")
    if result.skipped:
        lines.append(f"sections not checked: {_printable(', '.join(result.skipped))}")
    companion = result.companion
    claims = views.tally(claim.verdict for claim in companion.claims) or "no claims of its own"
    lines.append(f"companion {companion.path}: {claims}")
    lines += [indent(views.claim_text(c), "  ") for c in companion.claims if c.verdict != "proved"]
    return "\n".join([f"{result.path}: {result.verdict}", *(indent(text, "  ") for text in lines)])


def page_json(result: PageResult) -> dict[str, Any]:
    """As for a file, with the links that were checked as its claims."""
    data = views.file_json(FileResult(result.path, error=result.error, seconds=result.seconds))
    data |= {
        "verdict": result.verdict,
        "claims": [_link_json(link) for link in result.relations if link.verdict],
        "unchecked": [_link_json(link) for link in result.relations if not link.verdict],
        "coverage": result.coverage,
        "skipped_sections": result.skipped,
    }
    if result.companion.path:
        data["companion"] = views.file_json(result.companion)
    return data


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _link_text(link: PrintedResult) -> str:
    heading = f"line {link.line}: {link.status}: {_printable(link.link)}"
    return "\n".join([heading, *(indent(detail, "  ") for detail in _details(link))])


def _details(link: PrintedResult) -> Iterator[str]:
    if link.status == "outside" and link.reason != UNBOUND:
        return
    if link.bound_to:
        yield f"it should be {link.bound_to}"
    if link.supposing:
        yield f"supposing {', '.join(link.supposing)}"
    yield link.reason
    if link.counterexample:
        yield str(link.counterexample)


def _link_json(link: PrintedResult) -> dict[str, Any]:
    data = {
        "line": link.line,
        "verdict": link.verdict,
        "status": link.status,
        "text": link.link,
        "step": link.step,
        "reason": link.reason,
        "bound_to": link.bound_to,
        "supposing": link.supposing,
        "counterexample": link.counterexample and link.counterexample.to_json(),
    }
    return {key: value for key, value in data.items() if value}
