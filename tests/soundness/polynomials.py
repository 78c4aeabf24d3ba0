"""The exact value of the kernel's polynomials, so that its facts can be checked on an instance."""

from functools import reduce

from flint import fmpq_mat

from schur.exact import linalg


class Irrational(Exception):
    """A square root is not among the values of the symbols."""


class Interpretation:
    def __init__(self, dims, symbols):
        self.dims = dims
        self.symbols = symbols

    def holds(self, fact):
        value = self.of(fact.poly)
        return not value if fact.kind == "zero" else linalg.is_psd(value)

    def of(self, poly):
        rows, columns = (size.value(self.dims) for size in poly.shape)
        letters = {char: self._letter(poly.ring.letters[char]) for char in poly.letters}
        total = fmpq_mat(rows, columns)
        for (scalars, word), coefficient in poly.terms.items():
            term = reduce(lambda m, char: m * letters[char], word, linalg.identity(rows))
            term = reduce(lambda m, char: m * letters[char][0, 0], scalars, term)
            total += term * linalg.rational(coefficient)
        return total

    def _letter(self, letter):
        value = self._unflipped(letter.kind, letter.argument)
        return value.transpose() if letter.flipped else value

    def _unflipped(self, kind, argument):
        if kind == "symbol":
            return self.symbols[argument]
        if kind == "dimension":
            return linalg.scalar(self.dims[argument])
        if kind == "embedding":
            before, width, after = (size.value(self.dims) for size in argument)
            height = before + width + after
            columns = range(before, before + width)
            return linalg.submatrix(linalg.identity(height), range(height), columns)
        functions = {
            "name": lambda m: m,
            "trace": linalg.trace,
            "pinv": linalg.pseudo_inverse,
            "det": lambda m: linalg.scalar(m.det()),
            "root": self._root,
        }
        return functions[kind](self.of(argument))

    def _root(self, square):
        for m in self.symbols.values():
            if linalg.is_psd(m) and m * m == square:
                return m
        raise Irrational
