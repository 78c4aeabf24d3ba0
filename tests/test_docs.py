"""Runs the manual's examples. The blocks of one page share a folder and a namespace.

A `schur` block is a whole file, with its verdict after the language unless that is `proved`. In a
`console` block each `$ schur` line is run, and the lines under it must appear in its output, `...`
standing for anything. `file=NAME` saves a block.
"""

import re
import shlex
from contextlib import suppress

import pytest
from markdown_it import MarkdownIt
from outside import ROOT

import schur
from schur.cli.main import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_console(block, capsys):
    for command, shown in re.findall(r"^\$ schur (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        capsys.readouterr()
        status = None
        with suppress(SystemExit):
            status = main(shlex.split(command, comments=True))
        printed = " ".join("".join(capsys.readouterr()).split())
        assert shown or status == 0, printed
        for line in shown.splitlines():
            pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
            assert re.search(pattern, printed), f"schur {command} does not print {line!r}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_do_what_the_page_says(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {}
    for block in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        language, *words = block.info.split() or [""]
        saved = [tmp_path / word.removeprefix("file=") for word in words if "=" in word]
        for path in saved:
            path.parent.mkdir(exist_ok=True)
            path.write_text(block.content, encoding="utf-8")
        if language == "python":
            exec(compile(block.content, f"{page.name}:{block.map[0]}", "exec"), namespace)
        elif language == "schur":
            expected = next((word for word in words if "=" not in word), "proved")
            result = schur.check(saved[0] if saved else block.content)
            assert result.verdict == expected, f"line {block.map[0]}: {result}"
        elif language == "console":
            run_console(block.content, capsys)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    blocks = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    tokens = [token for block in blocks for token in block.children or ()]
    targets = [token.attrs.get("href") or token.attrs.get("src") for token in tokens]
    local = [target.split("#")[0] for target in targets if target and "://" not in target]
    assert [target for target in local if not (page.parent / target).exists()] == []
