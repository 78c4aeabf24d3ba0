"""Typesets LaTeX as MathML, which browsers draw with no script and no network."""

import re
from functools import lru_cache

from math_core import LatexError, LatexToMathML

from schur.library.markup import find_formulas
from schur.report.html import Html, join, tag

LONG_FORMULA = 24
# The converter recurses: deep nesting, typed out or made by a macro, would overflow its stack.
LONGEST_FORMULA = 4000
_DEFINES_MACRO = re.compile(r"\\(?:[a-z]*command|[egx]?def|let|Declare[a-zA-Z]*)(?![a-zA-Z])")
_CONVERTER = LatexToMathML(
    macros={
        "hbox": r"\text{#1}",
        "mbox": r"\text{#1}",
        "substack": r"\begin{subarray}{c}#1\end{subarray}",
        "varliminf": r"\mathop{\underline{\lim}}",
        "varlimsup": r"\mathop{\overline{\lim}}",
    },
    allow_unreliable_rendering=True,
    fancy_error=False,
)
# The converter would take `\alpha*` for one command.
_STAR_AFTER_LETTER = re.compile(r"(\\(?!operatorname|tag|hspace)[a-zA-Z]+)\*")
_ELEMENT = re.compile(r"(<mo(?: [^>]*)?>(?:[=≤≥≔∼⪰≻⊆⟹+−]|&lt;|&gt;)</mo>)|<(/?)[^>]*?(/?)>")


@lru_cache(maxsize=4096)
def formula(latex: str, display: bool = False) -> Html:
    """LaTeX that cannot be typeset is shown as it was typed."""
    if len(latex) > LONGEST_FORMULA or _DEFINES_MACRO.search(latex):
        return tag("code.latex", latex, title="Not typeset: it is too long, or defines a macro")
    source = _STAR_AFTER_LETTER.sub(r"\1 *", latex).replace("\\\n", "\\ ")
    try:
        mathml = _CONVERTER.convert_with_local_state(source, displaystyle=display)
    except LatexError as error:
        return tag("code.latex", latex, title=f"Not typeset: {error}")
    if display:
        return tag("span.display", Html(mathml))
    return Html(_breakable(mathml) if len(latex) > LONG_FORMULA else mathml)


def typeset(text: str) -> Html:
    """One line of plain text with formulas in it, such as a title."""
    pieces: list[str] = []
    position = 0
    for found, start, end in find_formulas(text, 1, 1):
        pieces += [text[position:start], formula(found.latex)]
        position = end
    return join(pieces, text[position:])


def _breakable(mathml: str) -> str:
    """Browsers break no line inside a formula, so cut it after its outermost operators."""
    pieces, start, depth = [], 0, 0
    for element in _ELEMENT.finditer(mathml):
        operator, closes, is_empty = element.groups()
        if not operator:
            depth += -1 if closes else not is_empty
        elif depth == 1 and element.start() > start + len("<math>"):
            pieces.append(mathml[start : element.end()])
            start = element.end()
    return "<mspace/></math><wbr><math><mspace/>".join([*pieces, mathml[start:]])
