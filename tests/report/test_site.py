import json
import re
from html.parser import HTMLParser

import pytest
from libraries import (
    PROOF,
    THEOREM,
    THEOREM_TEXT,
    formal_library,
    page,
    pages,
    snapshot,
    write_library,
)

from schur.cli.main import main
from schur.report.maths import formula
from schur.report.memory import MEMORY_FILE

CHAIN = {"a": [], "b": ["a"], "c": ["b"], "d": ["c"], "apart": []}


@pytest.fixture
def report(tmp_path, capsys):
    def run(out="site", status=0):
        assert main(["report", str(tmp_path / "lib"), "--out", str(tmp_path / out)]) == status
        run.rendered = int(re.search(r"(\d+) rendered", capsys.readouterr().out)[1])
        return {name: data.decode() for name, data in snapshot(tmp_path / out).items()}

    return run


def test_a_page_shows_its_parts(tmp_path, report):
    front = "provenance: {statement: literature-derived, proof: ai-altered}\n"
    front += (
        "verification: {precheck: pass}\nsources: [{title: A book, url: 'https://example.org'}]"
    )
    pages(tmp_path / "lib", CHAIN)
    write_library(tmp_path / "lib", {"c.md": page("c", ["b"], PROOF + "[[a|this $x$]]", front)})
    html = report()["c.html"]
    for part in ("literature-sourced", "AI-adapted", "Recorded reviews", "cited only", "2 results"):
        assert part in html
    for target in ("a.html", "b.html", "d.html", "#fact-F1", "#step-1.1", "https://example.org"):
        assert f'href="{target}"' in html
    assert "this <math><mi>x</mi></math></a>" in html


def test_one_bad_page_is_reported_and_the_rest_are_built(tmp_path, report):
    write_library(pages(tmp_path / "lib", CHAIN), {"bad.md": page("../escape")})
    site = report(status=2)
    assert {f"{name}.html" for name in CHAIN} < set(site)
    assert "bad.md" in site["index.html"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["lib", "site"]


@pytest.mark.parametrize(
    ("files", "rendered"),
    [
        ({}, 0),
        ({"b.md": page("b", ["a"], PROOF + "More.")}, 1),
        ({"b.md": page("b", ["a"], front="title: New")}, 3),
        ({"b.md": page("b", ["a", "apart"])}, 3),
        ({"a.md": page("z", front="aliases: [a]")}, 2),
        ({"a.md": page("a", ["d"])}, 3),
        ({"a.schur": "scalar s\nclaim s = s"}, 2),
    ],
)
def test_a_rebuild_makes_only_what_changed_and_equals_a_fresh_build(
    tmp_path, report, files, rendered
):
    pages(tmp_path / "lib", CHAIN)
    report()
    write_library(tmp_path / "lib", files)
    rebuilt = report()
    assert report.rendered == rendered
    assert rebuilt == report("fresh")


def test_a_damaged_site_is_mended(tmp_path, report):
    pages(tmp_path / "lib", CHAIN)
    whole = report()
    (tmp_path / "site" / "a.html").unlink()
    (tmp_path / "site" / "b.html").write_text("cut")
    assert report() == whole
    (tmp_path / "site" / MEMORY_FILE).write_text(whole[MEMORY_FILE].replace('"apart"', '"other"'))
    assert report() == whole


HOSTILE = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    '" onmouseover="alert(1)',
    "[click](javascript:alert(1)) [click](JaVa&#83;cript:alert(1)) <javascript:alert(1)>",
    "![picture](https://example.org/x.png)",
    r"$\text{<img src=x onerror=alert(1)>}$ $\href{javascript:alert(1)}{x}$ $<script>\bad$",
    '[a](https://example.org "$x$ [[a]]") [[a|<script>]] [["><script>]] `<script> $x$`',
    "\ufdd09\ufdd1 &#xFDD0;9&#xFDD1;",
]


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, name, attributes):
        self.found.append((name, dict(attributes)))


@pytest.mark.parametrize("text", HOSTILE)
def test_what_a_page_says_stays_text(tmp_path, report, text):
    quoted = json.dumps(text)
    keys = ["title", "short", "kind", "aliases"]
    front = "".join(f"{key}: {quoted}\n" for key in keys)
    front += f"provenance: {{proof: {quoted}}}\nverification: {{{quoted}: {quoted}}}\n"
    front += f"sources: [{{title: {quoted}, url: 'javascript:alert(1)'}}]"
    body = f"## {text}\n\n{text}\n\n## Proof\n\n1.1 {text} [<script>]\n"
    write_library(
        tmp_path / "lib",
        {"a.md": page("a", [quoted], body, front), "b.md": page("b", ["a"], "[[a]]")},
    )
    site = report()
    rows = json.loads(site["library.js"].removeprefix("const LIBRARY = ").rstrip(";\n"))["rows"]
    titles = "".join(html for row in rows for html in row[-2:])
    for name, attributes in Tags(
        site["a.html"] + site["b.html"] + site["index.html"] + titles
    ).found:
        assert name != "img"
        assert name != "script" or attributes["src"] in site
        assert not any(key.startswith("on") for key in attributes)
        assert "script:" not in attributes.get("href", "").lower()


def test_latex_that_cannot_be_typeset_is_shown_as_typed():
    assert ">\\nonsense{a &lt; b}</code>" in formula(r"\nonsense{a < b}")
    assert formula("{" * 100_000).startswith("<code")
    assert formula(r"\def\a{" + "{" * 1000 + r"\a" + "}" * 1000 + r"}\a").startswith("<code")
    assert formula(r"\alpha*\beta").startswith("<math>")


def test_a_long_formula_breaks_only_at_its_outermost_operators():
    assert formula(r"\frac{a + b}{c + d} = \sqrt{x + y} + z^{n + 1}").count("<wbr>") == 2


def test_a_companion_that_cannot_be_read_is_named(tmp_path, capsys):
    library = write_library(tmp_path / "lib", {"a.schur": "scalar s\nclaim s = <b>"})
    assert main(["report", str(library), "--out", str(tmp_path / "site")]) == 2
    assert "a.schur:2" in capsys.readouterr().err
    assert "claim s = &lt;b&gt;" in (tmp_path / "site" / "a.html").read_text(encoding="utf-8")


def test_a_local_claim_is_shown_with_its_supposition(tmp_path, report):
    source = "scalar s\nsuppose s > 0\nclaim s is nonzero\nend\nclaim s = s\n"
    write_library(tmp_path / "lib", {"a.schur": source})
    assert report()["a.html"].count("supposing <math>") == 1


def test_a_proved_page_shows_its_evidence_and_its_trust(tmp_path, report):
    formal_library(tmp_path / "lib", deps=["lem-noise", "def-covariance"])
    site = report()
    html = site["thm-whitening.html"]
    assert html.count('class="printed inline is-proved"') == 4
    for part in (
        "Derivation in SymPy",
        'id="rule-moments"',
        "1 result beneath it",
        "Not validated",
    ):
        assert part in html
    assert "Every result beneath it is proved" not in html
    assert "Every result beneath it is proved" in site["lem-noise.html"]


@pytest.mark.parametrize(
    "changed",
    [
        {"theorem": THEOREM.replace("= V^-1", "= V")},
        {"text": THEOREM_TEXT.replace("VV^{-1} = V^{-1}", "VV^{-1} = V")},
    ],
)
def test_a_page_that_was_proved_is_refuted_after_a_wrong_edit(tmp_path, report, changed):
    formal_library(tmp_path / "lib")
    report()
    formal_library(tmp_path / "lib", **changed)
    html = report()["thm-whitening.html"]
    assert '<p class="identity"><span class="badge refuted">' in html
    assert re.search('<dl class="counterexample">.*<math>', html)
