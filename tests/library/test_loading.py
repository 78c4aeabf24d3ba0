import io
import os
import tarfile
from pathlib import Path

import pytest
from libraries import page, pages, write_library

from schur.errors import SchurError
from schur.language import shipped_theorems
from schur.library import archive
from schur.library.folder import default_folder, library_files
from schur.library.loading import load_library
from schur.survey.standing import surveyed


def test_the_default_folder_is_local_or_else_shipped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert default_folder() == shipped_theorems()
    assert list(shipped_theorems().glob("*.schur"))
    (tmp_path / "theorems").mkdir()
    assert default_folder() == Path("theorems")


def test_an_id_wins_over_an_alias(tmp_path):
    files = {
        "a.md": page("a", front="aliases: [b, old]"),
        "b.md": page("b"),
        "c.md": page("c", ["old", "b", "a"]),
    }
    with surveyed(write_library(tmp_path, files)) as survey:
        assert survey.graph.deps["c"] == ("a", "b")


def test_pages_companions_and_the_catalogue_meet_by_id(tmp_path):
    files = {
        "catalogue.yaml": "def-a:\nthm-b: {title: Lost}\nlem-c: {deps: [def-a], title: Kept}\n",
        "deep/named-otherwise.md": page("thm-b"),
        "deep/named-otherwise.schur": "",
        "lem-c.schur": "",
        "README.md": "Not a result.",
        ".hidden/d.md": page("d"),
    }
    entries = load_library(write_library(tmp_path, files)).entries
    assert [(e.id, e.kind, e.title, e.companion) for e in entries.values()] == [
        ("def-a", "definition", "A", ""),
        ("lem-c", "lemma", "Kept", "lem-c.schur"),
        ("thm-b", "theorem", "B", "deep/named-otherwise.schur"),
    ]


def test_bad_files_are_left_out_and_the_rest_taken_in(tmp_path):
    files = {"a.md": page("a"), "b.md": "---\nid: [\n---\n", "c.md": page("A"), "index.md": "Text"}
    write_library(tmp_path, files | {"catalogue.yaml": "x: 3"})
    (tmp_path / "gone.md").symlink_to(tmp_path / "nothing")
    library = load_library(tmp_path)
    assert list(library.entries) == ["a"]
    assert {finding.path: finding.check for finding in library.left_out} == {
        "b.md": "unreadable",
        "c.md": "duplicate-id",
        "index.md": "duplicate-id",
        "gone.md": "unreadable",
        "catalogue.yaml": "unreadable",
    }


def test_an_empty_or_absent_folder_is_refused(tmp_path):
    with pytest.raises(SchurError, match="no pages"):
        load_library(tmp_path)
    with pytest.raises(SchurError, match="no such folder"):
        load_library(tmp_path / "absent")


def packed(path, name, text):
    with tarfile.open(path, "w:xz") as tar:
        member = tarfile.TarInfo(name)
        member.size = len(text.encode())
        tar.addfile(member, io.BytesIO(text.encode()))
    return path


def test_an_archive_is_read_like_its_folder(tmp_path):
    with surveyed(pages(tmp_path / "items", {"a": ["b"]})) as survey:
        expected = survey.graph.deps
    with surveyed(packed(tmp_path / "a.tar.xz", "./items/a.md", page("a", ["b"]))) as survey:
        assert survey.graph.deps == expected


def test_bad_archives_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 5000)
    cut = packed(tmp_path / "cut.tar.xz", "a.md", page("a"))
    cut.write_bytes(cut.read_bytes()[:80])
    bad = {
        "points outside": packed(tmp_path / "up.tar.xz", "../a.md", page("a")),
        "unpacks to more": packed(tmp_path / "big.tar.xz", "a.md", "x" * 6000),
        "whole tar archive": cut,
    }
    for cause, path in bad.items():
        with pytest.raises(SchurError, match=cause), surveyed(path):
            pass


def test_a_subfolder_that_cannot_be_read_is_not_skipped(tmp_path, monkeypatch):
    (tmp_path / "locked").mkdir()
    scandir = os.scandir

    def refuse_locked(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse_locked)
    with pytest.raises(PermissionError, match="locked"):
        library_files(tmp_path)
