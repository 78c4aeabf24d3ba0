import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from libraries import page

from schur.errors import SourceError
from schur.library.folder import MAX_PAGE_BYTES
from schur.library.page import parse_page, read_page

FULL = r"""---
id: thm-a
kind: Theorem
title: "Bounds on $\\alpha$"
aliases: [old-a]
deps:
  - def-b
  - lem-c
provenance: {statement: ai-altered}
verification:
  judge: {verdict: pass, date: 2026-10-15}
sources:
  references:
    - {title: A book, url: "https://example.org"}
---

## Statement

Let $x$ be small:
$$x < 1,
\quad y = 2.$$

## Facts & Assumptions

[F1] First paragraph, by [[def-b|the definition]].

Second paragraph, in which
[F1] is only mentioned.

[L2] By [[lem-c]], but not `[[code]]` or $[[x]]$.

## Proof

1.1 Since $a$ exceeds
0.5 it is large. [F1, algebra]

2.1 Untagged, on $[0, 1]$

3.1 Two paragraphs.

```tikz
## not a heading
4.1 not a step, $nor a formula$
```

The end. [step 1.1, discharge-induction: step 2.1] ∎

A remark.
"""


def test_front_matter():
    found = parse_page(FULL)
    assert (found.id, found.kind, found.title) == ("thm-a", "theorem", r"Bounds on $\alpha$")
    assert (found.deps, found.aliases) == (("def-b", "lem-c"), ("old-a",))
    assert found.provenance == {"statement": "ai-altered"}
    assert found.reviews == {"judge": "verdict: pass; date: 2026-10-15"}
    assert found.sources == (("A book", "https://example.org"),)


def test_facts_and_steps():
    found = parse_page(FULL)
    assert [section.role for section in found.sections] == ["statement", "facts", "proof"]
    assert [(f.label, f.links) for f in found.facts] == [("F1", ("def-b",)), ("L2", ("lem-c",))]
    assert [(step.label, step.tags) for step in found.steps] == [
        ("1.1", ("F1", "algebra")),
        ("2.1", ()),
        ("3.1", ("step 1.1", "discharge-induction: step 2.1")),
    ]
    assert found.steps[2].text.endswith("The end.")
    assert found.passages[-1].text == "A remark."


def test_formulas_know_their_place():
    formulas = [f for passage in parse_page(FULL).passages for f in passage.formulas]
    assert [f.display for f in formulas] == [False, True, False, False, False]
    lines = FULL.split("\n")
    for formula in formulas:
        assert lines[formula.line - 1][formula.column - 1 :].startswith(
            formula.latex.split("\n")[0]
        )


def test_a_step_goes_on_after_tags_that_close_a_paragraph():
    (step,) = parse_page("## Proof\n\n1.1 First. [F1]\n\nThen $x$. [F2]\n").steps
    assert step.tags == ("F1", "F2")
    assert [(f.latex, f.line) for f in step.formulas] == [("x", 5)]


@pytest.mark.parametrize(
    "body",
    [
        "## Facts\n[F1] One.\n[F2] Two.\n## Proof\n1.1 A. [F1]\n2.1 B. [F2]",
        "## Facts\n- [F1] One\n- [F2] Two\n\n## Proof\n\n- 1.1 A [F1]\n- 2.1 B [F2]\n",
        "# Facts\n\n**[F1]** a\n\n**[F2]** b\n\n# PROOF\n\n**1.1.** A [F1].\n\n  2.1\tB [F2]  □",
    ],
)
def test_labels_as_people_type_them(body):
    found = parse_page(body)
    assert [fact.label for fact in found.facts] == ["F1", "F2"]
    assert [(step.label, step.tags) for step in found.steps] == [("1.1", ("F1",)), ("2.1", ("F2",))]


def test_crlf_and_a_byte_order_mark_change_nothing(tmp_path):
    path = tmp_path / "a.md"
    path.write_bytes(b"\xef\xbb\xbf" + FULL.replace("\n", "\r\n").encode())
    assert read_page(path) == parse_page(FULL, str(path))


def test_front_matter_is_optional():
    found = parse_page("# On sums\n\nThey add up: \\(a + b\\), not \\$5 or \\$6.", "lem-sums.md")
    assert (found.id, found.kind, found.title) == ("lem-sums", "lemma", "On sums")
    assert [f.latex for f in found.passages[0].formulas] == ["a + b"]


def test_values_stay_text():
    found = parse_page("---\nid: 1.10\ntitle: no\ndeps: a, b\naliases: null\n---\n")
    assert (found.id, found.title, found.deps, found.aliases) == ("1.10", "no", ("a", "b"), ())


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        ("---\nid: a\ntitle: A: b\n---\n", "bad YAML", 3),
        ("---\nid: a\ndeps: [b]\ndeps: [c]\n---\n", "given twice", 4),
        ("---\nid: a\n", "no closing", 1),
        ("---\n- a\n---\n", "key: value", 2),
        ("---\nid: a\x00\n---\n", "bad YAML", 2),
        (page("a", front="title: [x]"), "`title` must be text", 0),
        ("---\ndeps: [[a]]\n---\n", "list of ids", 0),
        (page("../up"), "cannot be an id", 0),
        (page("a" * 300), "cannot be an id", 0),
        (f"---\n{BOMB}---\n", "aliases", 11),
        ("---\na: " + "[" * 100_000 + "\n---\n", "nest", 2),
    ],
    ids=range(11),
)
def test_a_bad_page_is_refused_with_its_cause(text, cause, line):
    with pytest.raises(SourceError, match=cause) as caught:
        parse_page(text, "a.md")
    assert (caught.value.path, caught.value.line) == ("a.md", line)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"x" * (MAX_PAGE_BYTES + 1), "larger than"), (b"\ncaf\xe9", "2: not UTF-8")],
    ids=range(2),
)
def test_a_bad_file_is_refused(tmp_path, data, cause):
    (tmp_path / "a.md").write_bytes(data)
    with pytest.raises(SourceError, match=cause):
        read_page(tmp_path / "a.md")


PIECES = ["$", "$$", "`", "```", "\\", "\\(", "\\]", "[[", "]]", "[F1]", "1.1", " ", "\n", "\n\n"]
PIECES += ["## Proof\n", "# ", "x", "∎", "- ", "**"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_body_is_read_with_true_positions(body):
    lines = body.split("\n")
    for passage in parse_page(body).passages:
        for formula in passage.formulas:
            first = formula.latex.split("\n")[0]
            assert lines[formula.line - 1][formula.column - 1 :].startswith(first)
