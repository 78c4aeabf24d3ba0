"""The limits of the language. Input past one is refused before any work is spent on it."""

CHARACTERS = 250_000
"""Of a file, together with the theorems that it uses."""
BRACKETS = 50
DEPTH = 100
"""Of one expression's tree, so that whatever reads the tree may recurse."""
POWER = 1000
"""Nested powers count as their product."""
DIGITS = 400
"""Of a number, written out in full."""
SIZE = 1000
"""Of a size, with each dimension counted as 1."""
BLOCKS = 50
"""Along one side of a block matrix."""
UNSIZED = 1000
"""Of the `0` and `I` in one statement whose size is left to context."""
NESTED_BLOCKS = 20
NESTED_USES = 20
USES = 1000
"""Of a file, together with those of the theorems that it uses."""
