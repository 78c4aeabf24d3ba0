import errno
import os
import signal
from pathlib import Path

import pytest
from libraries import snapshot

from schur.errors import SchurError
from schur.output import MANIFEST, stale_files, write_folder

OLD = {"a.txt": "old a\n", "b.txt": "old b\n", "gone.txt": "old\n"}
NEW = {"a.txt": "new a\n", "b.txt": "new b\n", "c.txt": "new c\n"}


def test_output_does_not_depend_on_what_was_there(tmp_path):
    write_folder(tmp_path / "used", OLD)
    assert stale_files(tmp_path / "used", NEW) == ["a.txt", "b.txt", "c.txt", "gone.txt"]
    assert write_folder(tmp_path / "used", NEW).removed == ("gone.txt",)
    write_folder(tmp_path / "fresh", NEW)
    assert snapshot(tmp_path / "used") == snapshot(tmp_path / "fresh")
    assert stale_files(tmp_path / "used", NEW) == []
    assert write_folder(tmp_path / "used", NEW).written == ()


def test_other_files_are_left_alone(tmp_path):
    write_folder(tmp_path, OLD)
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "gone.txt").write_text("edited since")
    write_folder(tmp_path, NEW)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert (tmp_path / "gone.txt").read_text() == "edited since"


@pytest.mark.parametrize("name", ["c.txt", MANIFEST])
def test_a_clash_is_refused_before_anything_changes(tmp_path, name):
    write_folder(tmp_path, OLD)
    (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(SchurError, match="not written by schur"):
        write_folder(tmp_path, NEW)
    assert snapshot(tmp_path) == before


def test_nothing_outside_the_folder_is_touched(tmp_path):
    out, outside = tmp_path / "out", tmp_path / "gone.txt"
    write_folder(out, OLD)
    outside.write_text(OLD["gone.txt"])
    (out / MANIFEST).write_text((out / MANIFEST).read_text().replace("gone", "../gone"))
    write_folder(out, NEW)
    with pytest.raises(SchurError, match="cannot be the name"):
        write_folder(out, {"../gone.txt": ""})
    (out / "a.txt").unlink()
    (out / "a.txt").symlink_to(outside)
    with pytest.raises(SchurError, match="not written by schur"):
        write_folder(out, NEW)
    assert outside.read_text() == OLD["gone.txt"]


@pytest.mark.parametrize("failing", range(5))
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_fault_at_any_write_changes_nothing(tmp_path, monkeypatch, fault, failing):
    write_folder(tmp_path, OLD)
    before, write, calls = snapshot(tmp_path), Path.write_bytes, iter(range(5))

    def write_half(path, data):
        if next(calls) != failing:
            return write(path, data)
        write(path, data[:3])
        raise fault

    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(type(fault)):
        write_folder(tmp_path, NEW)
    assert snapshot(tmp_path) == before


def test_an_interrupt_waits_for_the_renames(tmp_path, monkeypatch):
    write_folder(tmp_path, OLD)
    replace = Path.replace

    def interrupted(path, target):
        signal.raise_signal(signal.SIGINT)
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        write_folder(tmp_path, NEW)
    signal.signal(signal.SIGINT, handler)
    assert set(snapshot(tmp_path)) == {MANIFEST, *NEW}
    assert stale_files(tmp_path, NEW) == []


def test_what_a_killed_run_left_is_cleared_later(tmp_path):
    recent, old = tmp_path / ".schur-staging-recent", tmp_path / ".schur-staging-old"
    recent.mkdir()
    old.mkdir()
    os.utime(old, (0, 0))
    write_folder(tmp_path, NEW)
    assert (recent.exists(), old.exists()) == (True, False)
