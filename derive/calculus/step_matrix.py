"""From a linear rule's lines to Jury's conditions on its roots, in checked steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from derive.calculus.differentiation import Chain
from derive.calculus.identities import Forms, Identities, meaning, negated, times
from derive.calculus.linear_rule import Lines, along, feeding_theta, linear_step
from derive.calculus.stability import inners
from derive.formula import tree
from derive.formula.names import fresh, spelled, split
from derive.formula.symbolic import from_sympy, symbol, to_sympy
from derive.formula.tree import Node
from derive.formula.updates import ALPHA, GRADIENT, THETA


@dataclass(frozen=True)
class Letters:
    """The names that the argument brings in, none of which the author has used."""

    alpha: Node
    taken: frozenset[str]

    def free(self, choices: str, subscript: str = "") -> Node:
        stem = fresh(choices, {spelled(split(name)[0]) for name in self.taken})
        return tree.name(f"{stem}_{subscript}" if subscript else stem)

    def eigenvalue(self, which: str = "") -> Node:
        return self.free("lambda mu nu", which)

    @property
    def distance(self) -> Node:
        return self.free("e u")

    @property
    def root(self) -> Node:
        return self.free("z zeta")

    @property
    def matrix(self) -> Node:
        return self.free("M A T")

    @property
    def condition(self) -> Node:
        return self.free("kappa chi")

    @property
    def rate(self) -> Node:
        return self.free("r rho")


class StepMatrix:
    """One step along an eigenvector, with θ and the state measured from where the rule rests.

    >>> from derive.formula.updates import update_rule
    >>> step = StepMatrix(update_rule("momentum").lines, Letters(ALPHA, frozenset()))
    >>> step.polynomial.all_coeffs()
    [1, alpha*lambda - beta - 1, beta]
    """

    def __init__(self, lines: Lines, letters: Letters) -> None:
        self.lines = tuple((name, f.substitute({ALPHA: letters.alpha})) for name, f in feeding_theta(lines))
        self.letters = letters
        self.step = linear_step(self.lines, {}, letters.eigenvalue())
        self.names = [letters.distance, *self.step.names[1:]]
        self.alpha, self.eigenvalue, self.z = map(symbol, (letters.alpha, letters.eigenvalue(), letters.root))
        written = (name for _, formula in self.lines for name in formula.names())
        eigenvalues = [letters.eigenvalue(which) for which in ("", "min", "max")]
        order = (letters.alpha.text, *written, *(name.text for name in eigenvalues))
        self.write = Forms(order, [self.alpha, *map(symbol, eigenvalues)])

    @cached_property
    def rests_at_minimum(self) -> bool:
        """Whether some state stays as it is while θ is at the minimum. Under weight decay, none does."""
        step = self.step
        change = step.matrix - sp.eye(len(step.names))
        system = sp.Matrix.hstack(change[:, 1:], change[:, 0] + step.per_minimum, step.constant)
        return bool(system.rank(simplify=True) == change[:, 1:].rank(simplify=True))

    @property
    def state_rests_at_zero(self) -> bool:
        at_minimum = (self.step.matrix[:, 0] + self.step.per_minimum).applyfunc(sp.cancel)
        return not any(at_minimum[1:]) and not any(self.step.constant)

    def _in_names(self, expr: sp.Expr, names: Sequence[Node]) -> Node:
        return self.write.combination((expr.diff(symbol(name)), name) for name in names)

    @cached_property
    def new_values(self) -> list[Chain]:
        """A chain for each line. A prime marks a new value. The matrix is checked against them."""
        e, eigenvalue = self.letters.distance, self.letters.eigenvalue()
        latest = {THETA: e}
        known = {GRADIENT: tree.mul(eigenvalue, e)}
        chains = []
        for name, written in self.lines:
            formula = along(written, eigenvalue).substitute(latest)
            variables = [*self.names, *known]
            if name not in self.step.names and not set(formula.leaves()) & set(variables):
                latest[name] = formula  # A coefficient with a name.
                continue
            if to_sympy(formula).xreplace({symbol(v): sp.S.Zero for v in variables}) != 0:
                formula = self._in_names(to_sympy(formula), variables)  # A constant only moves the rest.
            left = e if name == THETA else name
            while left in variables or (left != name and left.text in self.letters.taken):
                left = tree.name(f"{left.text}'")
            put_in = formula.substitute(known)
            result = self._in_names(to_sympy(put_in), self.names)
            lines = [("definition", formula), ("substitute", put_in)]
            if name == THETA or _repeats(put_in, self.names):
                lines.append(("collect", result))
            checker = Identities({symbol(v): to_sympy(value) for v, value in known.items()})
            chains.append(checker.chain(left, formula, lines))
            latest[name], known[left] = left, chains[-1].lines[-1][1]
        for name, row in zip(self.step.names, self.matrix.args, strict=True):
            product = tree.add(*map(tree.mul, row.args, self.names))
            Identities().check(latest[name].substitute(known), product, "a row of the matrix")
        return chains

    @cached_property
    def matrix(self) -> Node:
        return tree.matrix([[self.write.short(entry) for entry in row] for row in self.step.matrix.tolist()])

    @cached_property
    def polynomial(self) -> sp.Poly:
        coefficients = self.step.matrix.charpoly().all_coeffs()
        return sp.Poly.from_list(coefficients, self.z)

    def in_powers(self, polynomial: sp.Poly, at: Node) -> Node:
        """From the highest power down."""
        powers = [tree.ONE, at, *(tree.power(at, tree.number(k)) for k in range(2, polynomial.degree() + 1))]
        return self.write.combination(
            zip(polynomial.all_coeffs(), powers[polynomial.degree() :: -1], strict=True)
        )

    def characteristic(self, left: Node, factors: Sequence[sp.Poly]) -> Chain:
        """det(zI − M), which ends as the product of these factors."""
        shifted = self.z * sp.eye(len(self.names)) - self.step.matrix
        rows = [[self._shifted(entry) for entry in row] for row in shifted.tolist()]
        start = tree.call("det", tree.matrix(rows))
        lines = [("definition", start)]
        if len(rows) == 2:
            (a, b), (c, d) = rows
            across = negated(times(b, c))
            terms = [times(a, d)] if tree.ZERO in (b, c) else [times(a, d), across]
            lines.append(("determinant", tree.add(*terms)))
        lines.append(
            ("collect" if lines[1:] else "determinant", self.in_powers(self.polynomial, self.letters.root))
        )
        if factors[1:]:
            lines.append(
                ("factor", tree.mul(*(self.in_powers(factor, self.letters.root) for factor in factors)))
            )
        return Identities().chain(left, start, lines)

    def _shifted(self, entry: sp.Expr) -> Node:
        rest = entry.xreplace({self.z: sp.S.Zero})
        if not entry.has(self.z):
            return self.write.short(rest)
        return tree.add(self.letters.root, self.write.signed(rest)) if rest != 0 else self.letters.root

    def _worked_out(self, left: Node, start: Node, is_brief: bool = False) -> Chain:
        """A brief one leaves out the line in which the names are replaced."""
        last = ("determinant" if left.text == "det" else "collect", self.write.short(meaning(start)))
        return Identities().chain(left, start, [last] if is_brief else [("substitute", start), last])

    def within_one(self) -> list[Chain]:
        """For a rule with no state: 1 − M and 1 + M."""
        name, factor = self.letters.matrix, self.matrix.args[0].args[0]
        sides = (tree.add(tree.ONE, tree.neg(name)), tree.add(tree.ONE, name))
        return [self._worked_out(side, side.substitute({name: factor}), is_brief=True) for side in sides]

    def jury(self, name: Node, polynomial: sp.Poly) -> list[Chain]:
        """All are positive exactly when every root of this monic polynomial is inside the unit circle."""
        n, a = polynomial.degree(), polynomial.all_coeffs()[::-1]
        chains = []
        for at in (1, -1):
            left = tree.call(name.text, tree.number(at))
            terms = [self.write.signed(a[k] * at ** (n - k)) for k in range(n, -1, -1) if a[k] != 0]
            chains.append(self._worked_out(left if at**n == 1 else tree.neg(left), tree.add(*terms)))
        names = self.coefficient_names(n)
        values = {name: self.write.short(value) for name, value in zip(names, a, strict=False)}
        for rows in inners([*map(symbol, names), sp.S.One]):
            cells = [[from_sympy(entry) for entry in row] for row in rows]
            left = tree.call("det", tree.matrix(cells)) if rows[1:] else cells[0][0]
            chains.append(self._worked_out(left, left.substitute(values), is_brief=len(rows) > 1))
        return chains

    def general_polynomial(self, degree: int) -> Node:
        """With a name for each coefficient."""
        coefficients = [1, *map(symbol, reversed(self.coefficient_names(degree)))]
        return self.in_powers(sp.Poly.from_list(coefficients, self.z), self.letters.root)

    def coefficient_names(self, degree: int) -> list[Node]:
        return [self.letters.free("a c d", str(k)) for k in range(degree)]


def _repeats(formula: Node, names: Sequence[Node]) -> bool:
    found = [node for node in formula.walk() if node in names]
    return len(found) > len(set(found))


def with_values(lines: Lines, values: Mapping[Node, Node]) -> Lines:
    return tuple((name, formula.substitute(values)) for name, formula in lines)
