"""Runs every benchmark, or those named: `python benchmarks/run.py [NAME...]`."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def main():
    names = sys.argv[1:] or sorted(p.stem for p in HERE.glob("*.py") if p.stem != "run")
    failures = 0
    for name in names:
        print(f"\n== {name} ==", flush=True)
        failures += subprocess.run([sys.executable, HERE / f"{name}.py"]).returncode != 0
    return failures


if __name__ == "__main__":
    sys.exit(main())
