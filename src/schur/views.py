"""Results as text for the terminal, and as JSON data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from textwrap import indent
from typing import Any

from schur.results import WORST_FIRST, ClaimResult, FileResult, Verdict

FORMS = ("text", "latex", "sympy", "numpy")


def exit_status(verdicts: Iterable[Verdict]) -> int:
    found = set(verdicts)
    return 2 if "error" in found else 0 if found == {"proved"} else 1


def tally(verdicts: Iterable[Verdict]) -> str:
    counts = Counter(verdicts)
    return ", ".join(
        f"{counts[verdict]} {verdict}" for verdict in reversed(WORST_FIRST) if counts[verdict]
    )


def claim_json(result: ClaimResult) -> dict[str, Any]:
    data: dict[str, Any] = {
        "line": result.line,
        "verdict": result.verdict,
        "text": result.claim.text,
    }
    optional = {
        "step": result.step,
        "reason": result.reason,
        "goal": result.goal,
        "counterexample": result.counterexample and result.counterexample.to_json(),
        "derived": result.derived
        and result.verdict == "proved"
        and {f: result.written(f) for f in FORMS},
    }
    if result.verdict == "proved":
        data |= {"witnessed": result.witnessed, "rules": result.rules, "lemmas": result.lemmas}
    return data | {key: value for key, value in optional.items() if value}


def file_json(result: FileResult) -> dict[str, Any]:
    data: dict[str, Any] = {
        "path": result.path,
        "verdict": result.verdict,
        "seconds": round(result.seconds, 4),
        "claims": [claim_json(claim) for claim in result.claims],
    }
    if error := result.error:
        data["error"] = {"message": error.message, "line": error.line, "column": error.column}
    return data


def claim_text(result: ClaimResult, form: str = "text") -> str:
    shown = result.claim.text
    details = list(_details(result))
    if result.derived and result.verdict == "proved" and form != "text":
        details.insert(0, result.written(form))
    return "\n".join(
        [f"line {result.line}: {result.verdict}: {shown}", *(indent(d, "  ") for d in details)]
    )


def _details(result: ClaimResult) -> Iterator[str]:
    if result.reason:
        yield result.reason
    if result.goal:
        yield f"left to prove: {result.goal}"
    if result.counterexample:
        yield str(result.counterexample)
    if result.verdict == "proved" and not result.witnessed:
        yield "no instance that satisfies the hypotheses was found, so they may be contradictory"


def file_text(result: FileResult, form: str = "text") -> str:
    if result.error:
        return f"error: {result.error}"
    claims = [claim_text(claim, form) for claim in result.claims]
    if not result.path:
        return "\n".join(claims)
    return "\n".join([f"{result.path}: {result.verdict}", *(indent(text, "  ") for text in claims)])
