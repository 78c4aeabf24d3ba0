"""The claim language: text to a shaped tree, and back.

`grammar` reads surface terms, `sizing` infers the size of each `0` and `I`, `resolve` builds the
tree through the checked constructors of `shapes`, and `statements` applies the rules of scope.
"""

from schur.language.files import load, parse, shipped_theorems

__all__ = ["load", "parse", "shipped_theorems"]
