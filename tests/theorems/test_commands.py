"""`schur prove` and `schur replay`: where proofs go, when they are stale, what is rejected."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from outside import ROOT

from schur.cli.main import main
from schur.language import shipped_theorems
from schur.proofs.store import proofs_folder

EFFECTS = "thm-gaussian-conditional-law-of-random-effects"
PUSH_THROUGH = """dim n, k
matrix A : n x k
claim A (I + A' A)^-1 = (I + A A')^-1 A
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A checkout that holds the random-effects theorem, freshly proved."""
    monkeypatch.chdir(tmp_path)
    Path("theorems").mkdir()
    shutil.copy(ROOT / "theorems" / f"{EFFECTS}.schur", "theorems")
    assert main(["prove"]) == 0
    return tmp_path


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_fresh_proofs_are_current_and_replay(project):
    assert set(contents("proofs")) == {".schur-files", f"{EFFECTS}.json", f"{EFFECTS}.py"}
    assert main(["prove", "--check"]) == main(["replay"]) == 0


def test_output_is_the_same_in_every_process(tmp_path):
    library = tmp_path / "notes"
    library.mkdir()
    for path in (ROOT / "theorems").glob("thm-[ah]*.schur"):
        shutil.copy(path, library)
    outputs = []
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run(
            [sys.executable, "-m", "schur", "prove", library], env=environment, check=True
        )
        outputs.append(contents(library / "proofs"))
        shutil.rmtree(library / "proofs")
    assert outputs[0] == outputs[1]


def test_check_names_what_is_stale_and_writes_nothing(project, capsys):
    edit(f"proofs/{EFFECTS}.py", "H*Y_c", "-H*Y_c")
    before = contents("proofs")
    assert main(["prove", "--check"]) == 1
    assert f"stale  {Path('proofs', EFFECTS)}.py" in capsys.readouterr().out
    assert contents("proofs") == before


def test_a_theorem_that_fails_loses_its_proof_and_the_others_keep_theirs(project, capsys):
    Path("theorems/push.schur").write_text(PUSH_THROUGH)
    edit(f"theorems/{EFFECTS}.schur", "claim E[U] = 0", "claim E[U] = b")
    assert main(["prove"]) == 1
    assert "refuted" in capsys.readouterr().err
    assert set(contents("proofs")) == {".schur-files", "push.json", "push.py"}


def test_an_edited_certificate_is_rejected(project, capsys):
    """The cofactor `-G Z'` of `V^-1 V - I` in step 1.1 has its sign flipped."""
    edit(f"proofs/{EFFECTS}.json", '"q|n|-1 ', '"q|n|1 ')
    assert main(["replay"]) == 1
    assert "the certificate does not show that the two sides are equal" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("claim Cov[U] = G - G", "claim Cov[U] = G + G", "does not show that the two sides"),
        ("claim Cov[b, Y_c] = G Z'", "claim Cov[b, Y_c] = 2 G Z'", "the certificate"),
        ("assume V is pd", "assume V is psd", "line"),
        ("b ~ Normal", "b ~ Moments", "the certificate"),
    ],
)
def test_a_certificate_does_not_prove_an_edited_statement(project, capsys, old, new, reason):
    edit(f"theorems/{EFFECTS}.schur", old, new)
    capsys.readouterr()
    assert main(["replay"]) == 1
    output = capsys.readouterr().out
    assert output.startswith("rejected") and reason in output


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (None, "there is no certificate"),
        (b'{"format": 1, "answ', "not valid JSON"),
        (b"\xff\xfe\xfd", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "malformed"),
        (b'{"format": 99}', "not of format"),
    ],
    ids=["missing", "cut short", "binary", "deep", "a list", "another format"],
)
def test_a_damaged_certificate_is_rejected_in_words(project, capsys, text, reason):
    path = Path(f"proofs/{EFFECTS}.json")
    path.unlink()
    if text:
        path.write_bytes(text)
    assert main(["replay"]) == 1
    assert reason in capsys.readouterr().out


def test_a_certificate_that_gives_up_is_not_accepted(tmp_path, capsys):
    (tmp_path / "proofs").mkdir()
    (tmp_path / "false.schur").write_text("scalar s\nclaim s = 0\n")
    given_up = {"format": 1, "letters": [], "answers": [["prove", None]], "lemmas": {}}
    (tmp_path / "proofs/false.json").write_text(json.dumps(given_up))
    assert main(["replay", str(tmp_path)]) == 1
    assert "line 2: no proof" in capsys.readouterr().out


def test_replay_imports_neither_the_prover_nor_sympy(project):
    code = "import sys, schur.cli.main as cli; cli.main(['replay']); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = run.stdout.split()
    assert "accepted 1 of 1" in run.stdout and "schur.kernel" in loaded
    assert not [name for name in loaded if name.startswith(("schur.prover", "sympy", "flint"))]


def test_a_file_with_derive_lines_replays(tmp_path):
    model = "dim n\nmatrix K : n x n, pd\nrandom x ~ Normal(0, K)\nrandom y ~ Normal(x, K)\n"
    (tmp_path / "half.schur").write_text(f"{model}derive E[x | y]\nclaim E[x | y] = y / 2\n")
    assert main(["prove", str(tmp_path)]) == main(["replay", str(tmp_path)]) == 0


def test_someone_elses_file_is_not_overwritten(tmp_path):
    (tmp_path / "push.schur").write_text(PUSH_THROUGH)
    (tmp_path / "proofs").mkdir()
    (tmp_path / "proofs/push.py").write_text("mine")
    assert main(["prove", str(tmp_path)]) == 2
    assert contents(tmp_path / "proofs") == {"push.py": b"mine"}


@pytest.mark.parametrize("command", ["prove", "replay"])
def test_an_empty_folder_or_a_doubled_id_is_an_error(tmp_path, capsys, command):
    assert main([command, str(tmp_path)]) == 2
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "push.schur").write_text(PUSH_THROUGH)
    assert main([command, str(tmp_path)]) == 2
    assert "have the same id" in capsys.readouterr().err


def test_where_proofs_go(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert proofs_folder(Path("book/theorems")) == Path("book/proofs")
    assert proofs_folder(Path("notes")) == Path("notes/proofs")
    assert proofs_folder(shipped_theorems()) == Path("proofs")
    assert proofs_folder(shipped_theorems(), writing=False) == shipped_theorems().parent / "proofs"
