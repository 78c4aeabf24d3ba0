"""What every page of the site shares: the frame, badges, and links to results."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from schur import __version__
from schur.library.entry import Finding
from schur.library.ids import title_from_id
from schur.report.html import Content, Html, join, tag
from schur.report.maths import typeset
from schur.survey.words import STATUS_MARKS, STATUS_WORDS, Status

LONGEST_INLINE_TITLE = 60
ORIGINS = {
    "literature-derived": ("literature-sourced", "taken from the cited literature"),
    "ai-altered": ("AI-adapted", "adapted by a model from an existing source"),
    "ai-generated": ("AI-generated", "written by a model"),
}
STATUS_MEANINGS: dict[Status, str] = {
    "grounded": "The kernel accepted its proof, and the proof of every result that it depends on.",
    "proved": "The kernel accepted its proof. Some of what it cites is taken on trust.",
    "unknown": "A claim or a printed formula was neither proved nor refuted.",
    "refuted": "A claim or a printed formula has an exact counterexample.",
    "error": "Its companion could not be read, or its hypotheses contradict each other.",
    "cited": "None. It has no companion, so nothing in it is checked.",
    "missing": "It is named as a dependency, but is not in this library.",
}
_POLICY = (
    "default-src 'none'; script-src 'self' file:; style-src 'self' file: 'unsafe-inline'; "
    "img-src data:; base-uri 'none'"
)


class Ref(NamedTuple):
    """As much of a result as another page shows."""

    id: str
    kind: str
    title: str
    status: Status


def document(title: str, script: str, *body: Content) -> Html:
    scripts = ("library.js", "layout.js", "chart.js", "results.js", script)
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", title),
        tag("link", rel="icon", href="data:,"),
        (tag("link", rel="stylesheet", href=name) for name in ("site.css", "chart.css")),
        (tag("script", src=name, defer="") for name in scripts),
    )
    search = tag("input", type="search", name="q", placeholder="Search", aria_label="Search")
    bar = tag(
        "header.bar",
        tag("a.skip", "Skip to the content", href="#content"),
        tag("a.brand", "schur", tag("span", "library"), href="index.html"),
        tag("form", search, action="index.html#results", role="search"),
    )
    footer = tag("footer", f"Written by schur {__version__}. Only its kernel says “proved”.")
    page = tag("body", bar, tag("main", body, id="content"), footer)
    return join(Html("<!doctype html>\n"), tag("html", head, page, lang="en"), "\n")


def section(name: str, heading: Content, *body: Content) -> Html:
    return tag("section", tag("h2", heading), body, id=name)


def chart(name: str, label: str, caption: Content, **data: object) -> Html:
    """A place for a graph, which the scripts lay out."""
    attributes = {f"data_{key}": json.dumps(value) for key, value in data.items()}
    figure = tag("div.chart", id=name, role="group", aria_label=label, **attributes)
    return tag("figure", figure, tag("figcaption", caption))


def edge_key(*kinds: str) -> Html:
    meanings = {
        "used": "used by a certificate",
        "cited": "only cited",
        "uncited": "used, but not cited",
    }
    return tag("span.key", (tag(f"span.{kind}", meanings[kind]) for kind in kinds))


def badge(tone: Status, words: str = "") -> Html:
    """A status in words, with a mark of its own shape: colour only repeats it."""
    sign = tag("span.mark", STATUS_MARKS[tone], aria_hidden="true")
    return tag(f"span.badge.{tone}", sign, words or STATUS_WORDS[tone])


def mark(status: Status, words: str = "") -> Html:
    words = words or STATUS_WORDS[status]
    return tag(
        f"span.mark.{status}", STATUS_MARKS[status], role="img", aria_label=words, title=words
    )


def page_address(name: str) -> str:
    return quote(name) + ".html"


def graph_address(name: str, direction: str) -> str:
    return f"index.html?focus={quote(name, safe='')}&direction={direction}&depth=all#graph"


@lru_cache(maxsize=4096)
def inline_link(ref: Ref, label: Html | None = None) -> Html:
    """A long title would break up the sentence, so the id in words stands in for it."""
    if not label:
        fits = len(ref.title) <= LONGEST_INLINE_TITLE
        label = typeset(ref.title) if fits else join(title_from_id(ref.id))
    return tag("a.ref", label, href=page_address(ref.id), title=ref.title)


@lru_cache(maxsize=4096)
def result_line(ref: Ref, *extra: Html) -> Html:
    if ref.status == "missing":
        title = tag("span.absent", ref.id)
    else:
        title = tag("a", typeset(ref.title), href=page_address(ref.id))
    return tag("li", mark(ref.status), tag("span", title, " ", tag("small", ref.kind), extra))


def result_list(refs: Iterable[Ref]) -> Html:
    return tag("ul.results", map(result_line, refs))


def message(text: str) -> Html:
    """One of our own messages, in which backticks set off the claim language."""
    pieces = text.split("`")
    return join(tag("code", piece) if place % 2 else piece for place, piece in enumerate(pieces))


def is_web_address(url: str) -> bool:
    return url.lower().startswith(("http://", "https://", "mailto:"))


def finding_list(findings: Iterable[Finding]) -> Html:
    return tag(
        "ul.findings",
        (
            tag(
                "li",
                tag(f"b.{f.severity}", f.severity),
                " ",
                message(f.message),
                " ",
                tag("small", f.place),
            )
            for f in findings
        ),
    )
