"""The front page, and the data from which the scripts draw every graph and list."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Sequence

from schur.library.entry import Finding
from schur.report.html import Content, Html, folded, tag
from schur.report.maths import typeset
from schur.report.parts import (
    ORIGINS,
    STATUS_MEANINGS,
    chart,
    document,
    edge_key,
    finding_list,
    graph_address,
    mark,
    page_address,
    result_line,
    result_list,
    section,
)
from schur.report.view import is_proved, ref_to
from schur.survey.export import used_edges
from schur.survey.standing import Survey
from schur.survey.words import STATUS_MARKS, STATUS_WORDS, counted

LONGEST_NODE_TITLE = 70
MOST_BLOCKERS = 8
MOST_FINDINGS = 200


def index_page(survey: Survey, findings: Sequence[Finding], rejected: Sequence[str]) -> str:
    edges = sum(map(len, survey.graph.deps.values()))
    size = (
        f"{counted(len(survey.library.entries), 'result')} and {counted(edges, 'dependency edge')}"
    )
    exports = (tag("a", "JSON", href="graph.json"), " or ", tag("a", "DOT", href="graph.dot"))
    heading = tag(
        "header.heading",
        tag("h1", "What is proved, and what it rests on"),
        tag("p.lead", size, ". Export the graph as ", exports, "."),
    )
    refs = [ref_to(survey, name) for name in rejected]
    body = (
        _counts(survey),
        refs and section("rejected", "Rejected by validation", result_list(refs)),
        section("graph", "Graph", _graph()),
        tag(
            "div.columns",
            section("results", "Results", _finder(survey)),
            tag("div", _blockers(survey), _structure(findings)),
        ),
    )
    return document("Library", "index.js", tag("div.index", heading, body))


def library_script(survey: Survey) -> str:
    """A script, since a page opened from a file cannot fetch JSON. `results.js` reads it."""
    number = {name: place for place, name in enumerate(survey.entries)}
    rows = [
        [
            name,
            entry.kind_in_words,
            survey.status[name],
            entry.origin,
            survey.graph.held_up[name],
            [number[dependency] for dependency in survey.graph.deps[name]],
            " ".join((entry.title, *entry.aliases)),
            typeset(entry.title),
            typeset(entry.short) if len(entry.title) > LONGEST_NODE_TITLE else "",
        ]
        for name, entry in survey.entries.items()
    ]
    data = {
        "rows": rows,
        "used": [[number[lemma], number[user]] for lemma, user in used_edges(survey)],
        "words": STATUS_WORDS,
        "marks": STATUS_MARKS,
    }
    return f"const LIBRARY = {json.dumps(data, separators=(',', ':'))};\n"


def _counts(survey: Survey) -> Html:
    counts = Counter(survey.status.values())
    tiles = (
        tag(
            "a.tile" if counts[status] else "a.tile.none",
            tag("b", f"{counts[status]:,}"),
            tag("span", mark(status), " ", words),
            href=f"?status={status}#results",
            title=STATUS_MEANINGS[status],
        )
        for status, words in STATUS_WORDS.items()
        if counts[status] or status not in ("error", "missing")
    )
    return tag("nav.tiles", tiles, aria_label="Counts by status")


def _choice(label: str, name: str, options: Iterable[tuple[str, str]]) -> Html:
    choices = (tag("option", words, value=value) for value, words in options)
    return tag("label", label, tag("select", choices, name=name))


def _graph() -> Content:
    directions = {
        "beneath": "what it rests on",
        "above": "what a change would affect",
        "both": "both",
    }
    cited = {"auto": "as space allows", "shown": "with titles", "hidden": "hidden"}
    focus = tag(
        "input",
        name="focus",
        list="ids",
        type="search",
        autocomplete="off",
        placeholder="The id of a result",
    )
    controls = tag(
        "form.controls",
        tag("label.wide", "Focus", focus, tag("datalist", id="ids")),
        _choice("Show", "direction", directions.items()),
        _choice("Depth", "depth", ((depth, depth) for depth in ("1", "2", "3", "4", "all"))),
        _choice("Cited-only results", "cited", cited.items()),
    )
    caption = (
        edge_key("used", "cited"),
        "Arrows run from a result to what uses it. Point at a result to see all of its arrows.",
    )
    return (
        controls,
        tag("p.note", id="graph-note", aria_live="polite"),
        chart("library-chart", "Dependency graph", caption),
    )


def _finder(survey: Survey) -> Content:
    kinds = sorted({entry.kind_in_words for entry in survey.entries.values()})
    origins = ((origin, name) for origin, (name, _) in ORIGINS.items())
    controls = tag(
        "form.controls",
        tag(
            "label.wide",
            "Search",
            tag("input", name="q", type="search", placeholder="Words of a title or an id"),
        ),
        _choice("Status", "status", (("", "any"), *STATUS_WORDS.items())),
        _choice("Kind", "kind", (("", "any"), *zip(kinds, kinds, strict=True))),
        _choice("Provenance", "origin", (("", "any"), *origins)),
        _choice("Among", "among", (("", "all results"), ("graph", "the graph above"))),
        _choice(
            "Order", "order", (("status", "by status"), ("held", "holds up most"), ("id", "by id"))
        ),
    )
    plain = (tag("li", tag("a", name, href=page_address(name))) for name in survey.library.entries)
    return (
        controls,
        tag("p.note", id="found-note", aria_live="polite"),
        tag("ul.results", id="found"),
        tag("button", "Show more", id="more", type="button", hidden=""),
        tag("noscript", tag("ul", plain)),
    )


def _blockers(survey: Survey) -> Content:
    held = survey.graph.held_up
    unproved = (
        name
        for name, entry in survey.entries.items()
        if held[name] and entry.kind != "definition" and not is_proved(survey.status[name])
    )
    lines = [
        result_line(
            ref_to(survey, name),
            tag("a.action", f"holds up {held[name]:,}", href=graph_address(name, "above")),
        )
        for name in sorted(unproved, key=lambda name: -held[name])[:MOST_BLOCKERS]
    ]
    note = tag("p.note", "The unproved results that the most others rest on, definitions aside.")
    return lines and section("blockers", "Most worth proving", note, tag("ul.results", lines))


def _structure(findings: Sequence[Finding]) -> Html:
    errors = [finding for finding in findings if finding.severity == "error"]
    warnings = counted(len(findings) - len(errors), "warning")
    note = f"{counted(len(errors), 'error')} and {warnings}. "
    listed = finding_list(errors[:MOST_FINDINGS])
    return section(
        "structure",
        "Structure checks",
        tag("p.note", note, tag("code", "schur structure"), " lists them all."),
        folded("Errors", listed) if len(errors) > MOST_BLOCKERS else listed,
    )
