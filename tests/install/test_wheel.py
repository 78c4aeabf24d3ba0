"""The wheel holds all that the command needs outside the checkout."""

import subprocess
import sys
from importlib.metadata import PathDistribution
from zipfile import ZipFile

import pytest
from install.running import schur
from outside import ROOT

from schur import __version__


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The unpacked wheel. Its dependencies are those of the present environment."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = folder.glob("*.whl")
    with ZipFile(wheel) as archive:
        archive.extractall(folder / "site-packages")
    return folder / "site-packages"


def test_the_wheel_is_typed_and_has_its_command(installed, tmp_path):
    (metadata,) = installed.glob("*.dist-info")
    (script,) = PathDistribution(metadata).entry_points.select(group="console_scripts")
    assert script.name == "schur" and callable(script.load())
    assert (installed / "schur" / "py.typed").is_file()
    assert schur(tmp_path, "--version", PYTHONPATH=str(installed)) == (0, f"schur {__version__}\n")


def test_the_shipped_proofs_replay_in_an_empty_folder(installed, tmp_path):
    status, said = schur(tmp_path, "replay", PYTHONPATH=str(installed))
    count = len(list(ROOT.glob("theorems/*.schur")))
    assert status == 0
    assert f"{count} of {count} certificates in {installed}" in said


def test_a_library_that_uses_a_shipped_theorem_builds(installed, tmp_path):
    (tmp_path / "a.schur").write_text(
        "dim n\nmatrix P, Q : n x n, pd\n"
        "use lem-schur-complement with A = P + Q, C = P, B = P\n"
        "claim [P + Q, P; P, P] is pd\n"
    )
    status, said = schur(tmp_path, "build", ".", PYTHONPATH=str(installed))
    assert status == 0, said
    assert (tmp_path / "site" / "site.css").is_file()
