"""The page of one result: its text, our evidence, what it rests on and what rests on it."""

from __future__ import annotations

from collections.abc import Iterator

from schur.library.page import Page, read_page
from schur.report import standing
from schur.report.html import Content, Html, folded, join, tag
from schur.report.maths import typeset
from schur.report.parts import (
    badge,
    chart,
    document,
    edge_key,
    finding_list,
    graph_address,
    is_web_address,
    result_list,
    section,
)
from schur.report.text import PageText
from schur.report.view import TREE_DEPTH, View
from schur.survey.words import counted

LONGEST_OPEN_LIST = 24
Part = tuple[str, Content, Content]
"""A section's anchor, heading and body."""


def result_page(view: View) -> str:
    entry = view.entry
    page = read_page(view.folder / entry.page) if entry.page else None
    parts = [part for part in _parts(view, page) if part[2]]
    heading = tag(
        "header.heading",
        tag("p.kind", entry.kind_in_words),
        tag("h1.long" if len(entry.title) > 90 else "h1", typeset(entry.title)),
        tag("p.identity", badge(view.status), standing.rejection(view), tag("code", entry.id)),
    )
    contents = tag("ol", (tag("li", tag("a", title, href=f"#{name}")) for name, title, _ in parts))
    aside = tag("aside", standing.cards(view, page), tag("nav", contents, aria_label="Contents"))
    article = tag("article", (section(*part) for part in parts))
    return str(document(entry.title, "result.js", tag("div.result", heading, aside, article)))


def _parts(view: View, page: Page | None) -> Iterator[Part]:
    formal = None
    if view.evidence:
        # They load the kernel, which a library without companions does not need.
        from schur.report.formal import Formal
        from schur.report.validation import validation_html

        formal = Formal(view, view.evidence)
        yield "failures", "What fails", formal.failures()
    if page:
        yield from PageText(view, page, formal).parts()
    if formal:
        yield "claims", "Formal statement", formal.statement(whole=page is None)
        yield "printed", "Printed formulas", formal.printed()
        yield "validation", "Validation", validation_html(view.validation)
    yield "trust", "Taken on trust", formal.trust() if formal else standing.all_on_trust(view)
    yield "tree", "Dependency tree", _tree(view)
    yield "depends-on", "Depends on", view.deps and result_list(view.deps)
    yield "used-by", "Used by", _users(view)
    yield "structure", "Structure checks", view.findings and finding_list(view.findings)
    if page and page.sources:
        yield "sources", "Sources", tag("ul", map(_source, page.sources))


def _tree(view: View) -> Html:
    if not view.nearby:
        return tag("p", "It depends on no other result.")
    count = tag("strong", counted(view.nearby, "result"))
    explore = tag("a", "See all that is beneath it", href=graph_address(view.entry.id, "beneath"))
    caption = (
        edge_key("used", "cited") if view.evidence else "",
        "Arrows run from a result to what uses it. Point at a result to see all of its arrows.",
    )
    return join(
        tag("p", count, " within two dependency steps. ", explore, "."),
        chart("tree-chart", "Dependency tree", caption, focus=view.entry.id, depth=TREE_DEPTH),
    )


def _users(view: View) -> Html:
    if not view.users:
        return tag("p", "No result of this library uses it.")
    users = result_list(view.users)
    if len(view.users) > LONGEST_OPEN_LIST:
        users = folded(counted(len(view.users), "result"), users)
    affected = graph_address(view.entry.id, "above")
    return join(
        users, tag("p", tag("a", "See what a change to it would affect", href=affected), ".")
    )


def _source(source: tuple[str, str]) -> Html:
    title, url = source
    if is_web_address(url):
        return tag("li", tag("a", typeset(title or url), href=url, rel="noreferrer"))
    return tag("li", typeset(title), " ", url)
