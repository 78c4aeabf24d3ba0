"""Renders a page's Markdown. HTML stays text, nothing is fetched, and only web links are links.

Formulas, `[[links]]` and mentions are taken out first, so that Markdown cannot misread them. They
go back only into running text, never into an attribute.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from schur.library import markup
from schur.library.markup import Formula
from schur.library.page import Page, Passage
from schur.library.tags import is_step
from schur.report.html import Html, join, tag
from schur.report.maths import formula
from schur.report.parts import Ref, inline_link, is_web_address

# Noncharacters: Markdown does not let an entity spell them.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_SLOT = re.compile(rf"(\(?){_OPEN}(\d+){_CLOSE}([.,;:)]*)")
_NO_SLOTS = str.maketrans(_OPEN + _CLOSE, "\ufffd\ufffd")

Marker = Callable[[Formula, Html], Html]


def anchor(label: str) -> str:
    return f"{'step' if is_step(label) else 'fact'}-{label}"


class Prose:
    """Renders the passages of one page. `mark` may add its status to a typeset formula."""

    def __init__(self, page: Page, links: Mapping[str, Ref], mark: Marker | None = None) -> None:
        self._labels = {passage.label for passage in page.passages}
        self._links = links
        self._mark = mark
        self._slots: list[tuple[str, Html]] = []

    def render(self, passage: Passage) -> Html:
        source = passage.text.translate(_NO_SLOTS)
        text, position = "", 0
        for found, start, end in markup.find_formulas(source, passage.line, passage.column):
            typeset = formula(found.latex, found.display)
            marked = self._mark(found, typeset) if self._mark else typeset
            text += source[position:start] + self._slot(source[start:end], marked)
            position = end
        text += source[position:]
        text = markup.LINK.sub(lambda link: self._slot(link[0], self._link(link)), text)
        text = markup.MENTION.sub(lambda said: self._slot(said[0], self.linked(said[0])), text)
        return Html(_MARKDOWN.render(text, {"prose": self}))

    def linked(self, text: str) -> Html:
        """The text with a link on each label of a fact or a step that the page has."""
        pieces = re.split(f"({markup.LABEL.pattern})", text)
        return join(
            tag("a.cites", piece, href=f"#{anchor(piece)}")
            if piece and piece in self._labels
            else piece
            for piece in pieces
        )

    def filled(self, text: str) -> Html:
        """The text with its slots filled. Brackets and stops stay on the line of a formula."""

        def fill(slot: re.Match[str]) -> str:
            content = self._slots[int(slot[2])][1]
            whole = f"{slot[1]}{content}{slot[3]}"
            glued = whole != content and "<math>" in content and not content.startswith("<a")
            return f'<span class="whole">{whole}</span>' if glued else whole

        return Html(_SLOT.sub(fill, escape(text, quote=False)))

    def as_typed(self, text: str) -> str:
        return _SLOT.sub(lambda s: s[1] + self.as_typed(self._slots[int(s[2])][0]) + s[3], text)

    def _slot(self, source: str, content: Html) -> str:
        self._slots.append((source, content))
        return f"{_OPEN}{len(self._slots) - 1}{_CLOSE}"

    def _link(self, link: re.Match[str]) -> Html:
        target = self.as_typed(link["target"]).strip()
        label = self.filled(link["label"]) if link["label"] else None
        if target in self._links:
            return inline_link(self._links[target], label)
        return tag("span.absent", label or target, title="Not in this library")


def _text(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    return str(env["prose"].filled(tokens[index].content))


def _code(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    token = tokens[index]
    code = tag("code", env["prose"].as_typed(token.content))
    if token.type == "code_inline":
        return code
    if token.info.startswith("tikz"):
        return tag("details.figure", tag("summary", "A figure, as TikZ source"), tag("pre", code))
    return tag("pre", code)


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_web_address(url)


_MARKDOWN = _Markdown("js-default").disable(["code", "image", "lheading", "reference"])
_MARKDOWN.add_render_rule("text", _text)
_MARKDOWN.add_render_rule("code_inline", _code)
_MARKDOWN.add_render_rule("fence", _code)
