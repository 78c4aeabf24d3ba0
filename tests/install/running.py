"""Runs the command in a process of its own, as a shell would, under caps."""

import os
import subprocess
import sys

import pytest

resource = pytest.importorskip("resource")

CAPS = {resource.RLIMIT_AS: 4 << 30, resource.RLIMIT_CPU: 60}
MODEL = "dim n\nmatrix A, B : n x n\n"


def start(folder, *words, caps=(), **environment):
    def prepare():
        for kind, most in (CAPS | dict(caps)).items():
            resource.setrlimit(kind, (most, most))

    return subprocess.Popen(
        [sys.executable, "-m", "schur", *words],
        cwd=folder,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        preexec_fn=prepare,
        start_new_session=True,
    )


def finish(process):
    said, _ = process.communicate()
    assert "Traceback" not in said, said
    return process.returncode, said


def schur(folder, *words, **options):
    return finish(start(folder, *words, **options))
