"""Small libraries of pages and companions, written for the tests."""

PROOF = """
## Statement

The sum $a + b$ is even.

## Facts & Assumptions

[F1] A fact.

## Proof

1.1 A first step. [F1]

2.1 The last step. [step 1.1] ∎
"""


def page(name, deps=(), body=PROOF, front=""):
    return f"---\nid: {name}\ndeps: [{', '.join(deps)}]\n{front}\n---\n{body}"


def write_library(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def pages(folder, deps):
    """A library of plain pages, from each id's dependencies."""
    return write_library(folder, {f"{name}.md": page(name, deps[name]) for name in deps})


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


LEMMA = """dim n, p
matrix A : n x p
matrix R : n x n, pd
claim A A' + R is pd
"""

THEOREM = """dim n, p
matrix A : n x p
matrix R : n x n, pd
let V = A A' + R
fact F1 by theorem lem-noise
fact F2 by rule moments
step 1.1
use lem-noise
claim V is pd
step 2.1
random x ~ Normal(0, V)
claim Cov[V^-1 x] = V^-1
"""

THEOREM_TEXT = r"""
## Statement

Let $V = AA^T + R$. Then $\operatorname{Cov}(V^{-1}x) = V^{-1}$.

## Facts & Assumptions

[F1] Noise makes a covariance definite. [[lem-noise]]

[F2] Covariance is bilinear.

## Proof

1.1 We have $V \succ 0$. [F1]

2.1 So $V^{-1}VV^{-1} = V^{-1}$. [F2, step 1.1] ∎
"""


def formal_library(folder, **changed):
    """A theorem with a page and a companion, and a lemma with a companion alone."""
    parts = {"lemma": LEMMA, "theorem": THEOREM, "text": THEOREM_TEXT, "deps": ["lem-noise"]}
    parts |= changed
    files = {
        "lem-noise.schur": parts["lemma"],
        "thm-whitening.schur": parts["theorem"],
        "thm-whitening.md": page("thm-whitening", parts["deps"], parts["text"]),
        "catalogue.yaml": "def-covariance: {title: Covariance}\n",
    }
    return write_library(folder, files)
