"""Collects `.schur` files as tests. Every pytest run loads this, so the checker loads late."""

from collections.abc import Iterator
from pathlib import Path

import pytest


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix != ".schur":
        return None
    return SchurFile.from_parent(parent, path=file_path)


class SchurFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield Proof.from_parent(self, name="proved")


class Proof(pytest.Item):
    """Passes when every claim of the file is proved."""

    def runtest(self) -> None:
        from schur.checking import check
        from schur.views import file_text

        result = check(self.path)
        if result.verdict != "proved":
            pytest.fail(file_text(result), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name
