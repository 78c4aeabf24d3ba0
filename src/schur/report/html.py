"""Builds HTML so that a plain string is always text: only an `Html` is taken as markup."""

from collections.abc import Iterable
from html import escape

_VOID = frozenset(["input", "link", "meta"])


class Html(str):
    pass


Content = str | int | Iterable["Content"] | None


def join(*contents: Content) -> Html:
    return Html(_markup(contents))


def tag(selector: str, /, *contents: Content, **attributes: object) -> Html:
    """`tag("a.ref", "text", href=...)`. In an attribute's name `_` is `-`; None leaves it out."""
    name, _, classes = selector.partition(".")
    opening = f'{name} class="{escape(classes.replace(".", " "))}"' if classes else name
    for key, value in attributes.items():
        if value is not None:
            opening += f' {key.replace("_", "-")}="{escape(str(value))}"'
    return Html(f"<{opening}>" if name in _VOID else f"<{opening}>{_markup(contents)}</{name}>")


def separated(contents: Iterable[Content], separator: Content = ", ") -> Html:
    return Html(_markup(separator).join(map(_markup, contents)))


def table(headings: Iterable[str], rows: Iterable[Iterable[Content]]) -> Html:
    head = tag("thead", tag("tr", (tag("th", heading, scope="col") for heading in headings)))
    body = tag("tbody", (tag("tr", (tag("td", cell) for cell in row)) for row in rows))
    return tag("div.scrolls", tag("table", head, body))


def folded(summary: Content, *contents: Content, is_open: bool = False) -> Html:
    return tag("details", tag("summary", summary), contents, open="" if is_open else None)


def _markup(content: Content) -> str:
    if isinstance(content, Html):
        return content
    if isinstance(content, str | int):
        return escape(str(content), quote=False)
    return "".join(map(_markup, content or ()))
