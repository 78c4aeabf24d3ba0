"""Turns a file into hypotheses and claims about matrices alone, as a SymPy user would on paper.

Each `let` is written out, and each moment is replaced by its textbook formula. None of this is
counted in SymPy's time.
"""

from functools import reduce

from schur import tree
from schur.language import shapes


class OutOfReach(Exception):
    pass


def matrix_problem(program):
    """The hypotheses and the claims. Raises `OutOfReach` for loops and what is not affine."""
    model, hypotheses, claims = Model(), [], []
    for line in program.statements:
        match line:
            case tree.Declare():
                name = tree.Name(line.shape, line.name)
                hypotheses += [tree.Is(name, known) for known in line.properties]
            case tree.Let():
                model.values[line.name] = model.written_out(line.value)
            case tree.Random():
                model.draw(line)
            case tree.Assume():
                hypotheses += model.written_out(line.relations)
            case tree.Claim():
                for relation in model.written_out(line.relations):
                    claims += model.as_equations(relation)
            case tree.Dims():
                pass
            case _:
                raise OutOfReach
    return hypotheses, claims


def product(*factors):
    return reduce(shapes.multiply, factors)


def total(shape, terms):
    return shapes.add(terms) if terms else tree.Zero(shape)


def minus(left, right):
    return shapes.add([left, shapes.negate(right)])


class Model:
    def __init__(self):
        self.values = {}
        self.spreads = {}
        """The covariance of each pair of noises that were drawn together."""
        self.is_gaussian = True

    def draw(self, line):
        mean, spread = self.written_out((line.mean, line.covariance))
        means, spreads = [(mean,)], [(spread,)]
        if line.parts[1:]:
            if not isinstance(spread, tree.Block) or not isinstance(mean, tree.Block | tree.Zero):
                raise OutOfReach
            zeros = [(tree.Zero(part.shape),) for part in line.parts]
            means, spreads = getattr(mean, "rows", zeros), spread.rows
        self.is_gaussian &= line.family == "Normal"
        for part, (centre,), row in zip(line.parts, means, spreads, strict=True):
            self.values[part.name] = (
                part if type(centre) is tree.Zero else shapes.add([centre, part])
            )
            self.spreads |= {(part, b): entry for b, entry in zip(line.parts, row, strict=True)}

    def written_out(self, node):
        def change(part):
            match part:
                case tree.Name():
                    return self.values.get(part.name)
                case tree.Expectation():
                    return self.mean(*self.written_out((part.operand, part.given.values)))
                case tree.Covariance():
                    sides = (part.left, part.right, part.given.values)
                    return self.covariance(*self.written_out(sides))

        return tree.rewrite(node, change)

    def as_equations(self, relation):
        if not isinstance(relation, tree.Law | tree.Independent):
            return [relation]
        if not self.is_gaussian:
            raise OutOfReach
        given = relation.given.values
        if isinstance(relation, tree.Independent):
            cross = self.covariance(relation.left, relation.right, given)
            return [tree.Compare(cross, "=", tree.Zero(cross.shape))]
        x = relation.operand
        return [
            tree.Compare(self.mean(x, given), "=", relation.mean),
            tree.Compare(self.covariance(x, x, given), "=", relation.covariance),
        ]

    def mean(self, x, given=()):
        if given:
            *earlier, y = given
            surprise = minus(y, self.mean(y, earlier))
            return shapes.add([self.mean(x, earlier), product(self.gain(x, y, earlier), surprise)])
        self.loadings(x)
        return tree.rewrite(x, lambda n: tree.Zero(n.shape) if (n, n) in self.spreads else None)

    def covariance(self, x, z, given=()):
        if given:
            *earlier, y = given
            explained = product(self.gain(x, y, earlier), self.covariance(y, z, earlier))
            return minus(self.covariance(x, z, earlier), explained)
        terms = [
            product(*left, self.spreads[a, b], *map(shapes.transpose, right[::-1]))
            for left, a in self.loadings(x)
            for right, b in self.loadings(z)
            if (a, b) in self.spreads
        ]
        return total((x.shape[0], z.shape[0]), terms)

    def gain(self, x, y, given):
        if not self.is_gaussian:
            raise OutOfReach
        return product(self.covariance(x, y, given), shapes.power(self.covariance(y, y, given), -1))

    def loadings(self, x):
        """Each noise in a column, with the factors that stand before it."""
        if not self.is_random(x):
            return []
        match x:
            case tree.Name():
                return [((), x)]
            case tree.Sum():
                return [pair for term in x.terms for pair in self.loadings(term)]
            case tree.Negative():
                front, rest = shapes.number(-1), x.operand
            case tree.Quotient():
                front, rest = shapes.power(x.divisor, -1), x.operand
            case tree.Product(_, front, rest) | tree.Scale(_, front, rest):
                pass
            case tree.Block(_, rows) if len(rows[0]) == 1:
                parts = [part for (part,) in rows]
                return [
                    ((placed(parts, i), *factors), noise)
                    for i, part in enumerate(parts)
                    for factors, noise in self.loadings(part)
                ]
            case _:
                raise OutOfReach
        if self.is_random(front):
            raise OutOfReach
        return [((front, *factors), noise) for factors, noise in self.loadings(rest)]

    def is_random(self, x):
        return any((node, node) in self.spreads for node in tree.walk(x))


def placed(parts, place):
    """The block column of the identity that puts one part in its place in a stack."""
    width = parts[place].shape[0]
    rows = [[tree.Zero((part.shape[0], width))] for part in parts]
    rows[place] = [shapes.identity(width)]
    return shapes.block(rows)
