"""Limits, odd paths, interrupts and full disks, through the command line."""

import os
import signal

import pytest
from install.running import MODEL, finish, resource, schur, start

from schur.cli.main import COMMANDS, main

TRUE = MODEL + "claim (A B)' = B' A'\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "theorems").mkdir()
    (tmp_path / "theorems" / "a.schur").write_text(TRUE)
    return tmp_path


def output(project):
    paths = (path for name in ("proofs", "site") for path in (project / name).rglob("*"))
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.mark.parametrize("command", ["check", "validate", "build"])
def test_input_past_a_limit_is_refused_or_unknown_under_caps(project, command):
    for name, text in {
        "brackets.schur": MODEL + "claim " + "(" * 100_000 + "A" + ")" * 100_000 + " = A",
        "power.schur": MODEL + "claim (A + B)^999999999 = A",
        "expansion.schur": MODEL + "claim (A + B)^60 = (B + A)^60",
        "a.md": f"---\n{BOMB}---\n$A=A$",
        "catalogue.yaml": BOMB,
    }.items():
        (project / "theorems" / name).write_text(text)
    status, said = schur(project, command, "theorems")
    assert status == 2
    assert "limit of 50" in said and "limit of 1000" in said
    assert f"expansion.schur: {'passed' if command == 'validate' else 'unknown'}" in said
    assert said.count("aliases") == {"check": 1, "validate": 0, "build": 2}[command]


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - {"test"}))
@pytest.mark.parametrize("path", ["missing", "folder.md", "binary.md", "loop", "x" * 300])
def test_an_odd_path_is_named_in_an_error(project, capsys, command, path):
    (project / "folder.md").mkdir()
    for suffix in ("md", "schur"):
        (project / f"binary.{suffix}").write_bytes(bytes(range(256)))
    (project / "loop").symlink_to("loop")
    assert main([command, *["a"] * (command == "tree"), path]) == 2
    said = "".join(capsys.readouterr())
    assert f"error: {path.removesuffix('.md')}" in said and "Errno" not in said
    assert not output(project)


def test_a_terminal_that_lacks_a_letter_gets_its_code(project):
    (project / "a b.schur").write_text("scalar σ\nclaim σ = σ", encoding="utf-8")
    status, said = schur(project, "check", "a b.schur", PYTHONIOENCODING="ascii")
    assert status == 0
    assert r"claim \u03c3 = \u03c3" in said


def test_a_script_that_exits_has_not_passed(project, capsys, monkeypatch):
    monkeypatch.syspath_prepend(project)
    (project / "script.py").write_text("raise SystemExit(0)")
    assert main(["test", "script.py:predict", "gp"]) == 2
    assert "exit(0)" in capsys.readouterr().err


def test_no_command_lists_the_commands(capsys):
    with pytest.raises(SystemExit, match="2"):
        main([])
    assert COMMANDS["replay"] in capsys.readouterr().err


@pytest.fixture
def before(project):
    """The output of a build, after which a theorem has been added."""
    assert main(["build"]) == 0
    (project / "theorems" / "b.schur").write_text(TRUE)
    return output(project)


@pytest.mark.parametrize("command", ["prove", "build", "report"])
def test_a_full_disk_leaves_the_output_whole(project, before, command):
    full = {resource.RLIMIT_FSIZE: 500}
    status, said = schur(project, command, caps=full, PYTHONDONTWRITEBYTECODE="1")
    assert status == 2
    assert f"error: {'site' if command == 'report' else 'proofs'}: " in said
    assert output(project) == before


@pytest.mark.parametrize("command", ["prove", "build"])
def test_an_interrupt_leaves_the_output_whole(project, before, command):
    for power in range(50, 70):
        slow = f"{MODEL}claim (A + B)^{power} = (B + A)^{power}"
        (project / "theorems" / f"slow-{power}.schur").write_text(slow)
    process = start(project, command)
    assert any(line.startswith("Proving") for line in process.stdout)
    os.killpg(process.pid, signal.SIGINT)
    assert finish(process) == (130, "interrupted\n")
    assert output(project) == before


@pytest.mark.parametrize("name", ["site/b.html", "proofs/b.py"])
def test_someone_elses_files_are_kept(project, before, capsys, name):
    mine = [project / name, project / "site" / "notes.html", project / "proofs" / "notes.py"]
    for path in mine:
        path.write_text("mine")
    assert main(["build"]) == 2
    assert f"{name} was not written by schur" in capsys.readouterr().err
    (project / "theorems" / "b.schur").unlink()
    assert main(["build"]) == 0
    assert {path.read_text() for path in mine} == {"mine"}
