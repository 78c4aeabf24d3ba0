"""A page's own text: its sections, facts and steps, and the graph of its proof."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from schur.library.page import Page, Passage
from schur.report.html import Content, Html, join, tag
from schur.report.maths import typeset
from schur.report.parts import chart, edge_key
from schur.report.prose import Prose, anchor
from schur.report.view import View
from schur.survey.support import Support, supports

if TYPE_CHECKING:
    from schur.report.formal import Formal


class PageText:
    def __init__(self, view: View, page: Page, formal: Formal | None) -> None:
        self._page = page
        self._formal = formal
        self._prose = Prose(page, view.links, formal.mark_formula if formal else None)
        self._supports = supports(page, view.evidence, view.resolve)

    def parts(self) -> Iterator[tuple[str, Content, Content]]:
        """The anchor, heading and body of each section. The graph follows the last step."""
        steps = self._page.steps
        for number, section in enumerate(self._page.sections, 1):
            body = tag(f"div.prose.{section.role}", map(self._passage, section.passages))
            yield f"section-{number}", typeset(section.heading or "Statement"), body
            if steps and steps[-1] in section.passages:
                yield "proof-graph", "Graph of the proof", self._graph()

    def _passage(self, passage: Passage) -> Html:
        text = self._prose.render(passage)
        if passage.kind == "text":
            return text
        name = anchor(passage.label)
        tags = [tag("li", self._prose.linked(said)) for said in passage.tags]
        body = tag(
            "div.body",
            tag("div.words", text),
            tags and tag("ul.tags", tags, aria_label="Rests on"),
            self._formal.beside(passage) if self._formal else None,
        )
        label = tag("a.label", passage.label, href=f"#{name}")
        return tag(f"div.{passage.kind}", label, body, id=name)

    def _graph(self) -> Html:
        nodes = [
            {
                "id": anchor(passage.label),
                "label": passage.label,
                "kind": passage.kind,
                "status": self._formal.step_status(passage.label) if self._formal else None,
            }
            for passage in (*self._page.facts, *self._page.steps)
        ]
        edges = [edge for support in self._supports for edge in _edges(support)]
        kinds = sorted({kind for _, _, kind in edges}, reverse=True)
        caption = (
            edge_key(*kinds) if self._formal else "",
            "Select a step to see what it rests on.",
        )
        return join(
            chart("proof-chart", "Facts and steps", caption, nodes=nodes, edges=edges),
            tag("div.prose", id="selection", aria_live="polite"),
        )


def _edges(support: Support) -> Iterator[tuple[str, str, str]]:
    for label in dict.fromkeys((*support.cited, *support.used)):
        kind = "used" if label in support.used else "cited"
        yield (
            anchor(label),
            anchor(support.step.label),
            kind if label in support.cited else "uncited",
        )
