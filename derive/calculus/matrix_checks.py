"""Checks second derivatives and matrix algebra, by writing both lines out in scalars at small sizes."""

from collections.abc import Mapping
from functools import cached_property

import sympy as sp

from derive.calculus.derivation import parameter_slopes
from derive.calculus.linear_layer import linear_layer
from derive.calculus.means import Mean
from derive.calculus.small_sizes import SmallSizes, Stacks, typical, verdict
from derive.calculus.textbook import textbook
from derive.calculus.verify import Checked, Checker, Verifier
from derive.formula import tree
from derive.formula.arrays import shape
from derive.formula.spec import Spec, per_problem
from derive.formula.symbolic import symbol
from derive.formula.tree import Node
from derive.formula.unrolled import Position, Unroller


class _Following(Verifier):
    """Here every named quantity moves with the variable, and a derivative may be a second one."""

    @cached_property
    def _by_symbol(self) -> dict[sp.Symbol, sp.Expr]:
        return {symbol(name): formula for name, formula in self.formulas.items()}

    @cached_property
    def _rates(self) -> dict[tuple[sp.Symbol, Node], sp.Expr]:
        return {}

    def go_through(self, loss: Node, slopes: Mapping[Node, Node]) -> None:
        """Takes the loss's derivatives in these names, which have passed their own check, as known.

        The chain rule then gives its derivative in whatever it rests on through them alone.
        """
        above = self.program.without(slopes).needed_for(loss)
        below = self.program.needed_for(*slopes)
        for v in {*slopes, *below.users} - ({*above.users} - {*slopes}):
            paths = (self.meaning(slope) * self._rate(symbol(z), v) for z, slope in slopes.items())
            self._rates[symbol(loss), v] = sp.Add(*paths)

    def _rate(self, name: sp.Symbol, v: Node) -> sp.Expr:
        if name == symbol(v):
            return sp.S.One
        if (name, v) not in self._rates:
            self._rates[name, v] = self._slope(self._by_symbol.get(name, sp.S.Zero), v)
        return self._rates[name, v]

    def _slope(self, expr: sp.Expr, v: Node) -> sp.Expr:
        if expr.has(Mean):
            return super()._slope(expr, v)
        rates = {name: self._rate(name, v) for name in expr.free_symbols}
        return sp.Add(*(expr.diff(name) * rate for name, rate in rates.items() if rate != 0))

    def _work_out(self, node: Node) -> sp.Expr:
        if node.op == "partial" and len(node.args) > 2:
            return self._slope(self.meaning(tree.partial(*node.args[:-1])), node.args[-1])
        if node.op == "data" and tree.is_slope_name(node.text):
            u, v = map(tree.data, node.text[1:].split("/∂"))
            return self.meaning(tree.partial(u, v))
        return super()._work_out(node)


class Totals(SmallSizes):
    """For lines in which a derivative follows every name down to the variable."""

    in_scalars = _Following

    def __init__(self, spec: Spec, names: Mapping[Node, Node]) -> None:
        """`names` are any that the lines use besides the problem's own."""
        super().__init__(spec, textbook(spec).then(names))
        z = linear_layer(spec)
        slope = z and parameter_slopes(spec).chains[z].result
        if z and slope and not any(map(tree.is_slope_name, slope.names())):
            entries = Unroller(self.sizes).entries
            results = (entry.substitute(self.one_hot) for entry in entries(slope))
            assert isinstance(self.scalar, _Following)
            self.scalar.go_through(textbook(spec).output, dict(zip(entries(z), results, strict=True)))

    def forget(self, name: Node) -> None:
        """A line may have a layer written out, so each keeps its definition."""


@per_problem
def totals(spec: Spec) -> Totals:
    return Totals(spec, {})


class AllExamples(Stacks):
    """For lines in X, in Σ over the examples, or in both. A name that is not among `names` is an unknown."""

    def __init__(self, spec: Spec, names: Mapping[Node, Node]) -> None:
        super().__init__(spec)
        self.values: dict[sp.Expr, sp.Expr] = {spec.m: sp.Integer(self.count)}
        for name, formula in names.items():
            for at in self.unroller.positions(name.axes):
                self.values[self._entry(name, at)] = self._entry(formula, at)

    def _with_sums_written(self, node: Node) -> Node:
        return self._on_example(node, 0) if node.op == "sum" else node.map(self._with_sums_written)

    def _entry(self, node: Node, at: Position) -> sp.Expr:
        return self.scalar.meaning(self._with_sums_written(self.unroller.entry(node, at))).xreplace(
            self.values
        )

    def compare(self, before: Node, after: Node) -> Checked | None:
        if shape(before) != shape(after):
            return None
        places = typical(shape(before))
        return verdict([self.scalar.equal(self._entry(before, at), self._entry(after, at)) for at in places])


class FromDerivative(Checker):
    """For a chain that starts at a derivative, whose first line is a Σ, and which goes on in matrices."""

    def __init__(self, start: Node, first: Node, rest: AllExamples) -> None:
        self.start, self.first, self.rest = start, first, rest

    def compare(self, before: Node, after: Node) -> Checked | None:
        if before != self.start:
            return self.rest.compare(before, after)
        derived = totals(self.rest.spec).compare(before, self.first)
        return verdict([derived, self.rest.compare(self.first, after)])


class Solves(Checker):
    """u = c, or u = A⁻¹c, says that a slope is 0 if the slope is `scale` times u − c, or times Au − c."""

    def __init__(self, checker: Checker, slope: Node, scale: Node) -> None:
        self.checker, self.slope, self.scale = checker, slope, scale

    def compare(self, before: Node, after: Node) -> Checked | None:
        if after.op == "matmul" and after.args[0].op == "inverse":
            before, after = tree.matmul(after.args[0].args[0], before), after.args[1]
        return self.checker.compare(self.slope, tree.mul(self.scale, tree.add(before, tree.neg(after))))
