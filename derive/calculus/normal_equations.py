"""From ∇J = 0 to the parameters, for a cost that is quadratic in one linear layer.

On one example ∂L/∂z is then g·(z′ − t), where z′ holds the parameters, and g and the target t hold none.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from derive.calculus.array_hessian import places
from derive.calculus.array_squares import ridge
from derive.calculus.collecting import collected
from derive.calculus.contraction import terms
from derive.calculus.derivation import derivation
from derive.calculus.design import Design, applied
from derive.calculus.diagonals import added, divided, scaled
from derive.calculus.differentiation import Chain, Line
from derive.calculus.entries import Entries, array_of, letters_in
from derive.calculus.matrix_checks import AllExamples, FromDerivative, Solves
from derive.calculus.stacking import all_at_once, stacked_name
from derive.calculus.tidy import prune, tidy
from derive.formula import tree
from derive.formula.arrays import barred, identity, inverse, is_array_operation, is_call, shape, transposed
from derive.formula.program import degree
from derive.formula.spec import Spec
from derive.formula.tree import Node


def _minus(u: Node, v: Node) -> Node:
    return u if v == tree.ZERO else added(u, tree.neg(v))


def _turned(matrix: Node) -> Node:
    """The transpose, taken inside sums and past scalars."""
    if not shape(matrix):
        return matrix
    if is_call(matrix, "outer"):
        return tree.call("outer", *matrix.args[::-1])
    return matrix.map(_turned) if matrix.op in ("add", "neg", "mul", "div", "sum") else transposed(matrix)


def _at_zero(spec: Spec, node: Node) -> Node:
    """A formula that is linear in the parameters, with all of them 0."""
    if array_of(node).op == "name" and array_of(node).text in spec.parameters:
        return tree.ZERO
    if node.op == "entry" or not degree(node, spec.parameters):
        return node
    if is_array_operation(node):
        return _at_zero(spec, Entries(spec, letters_in(node)).opened(node))
    return prune(node.map(lambda arg: _at_zero(spec, arg)))


class Equations(NamedTuple):
    """matrix · unknowns = right, in blocks. Each row comes from the chain for one gradient."""

    gradients: list[Chain]
    matrix: list[list[Node]]
    unknowns: list[Node]
    right: list[Node]
    solution: Chain | None
    """If there is one block."""


class Centring(NamedTuple):
    """The intercept, solved for first."""

    means: dict[Node, Node]
    gradient: Chain
    solution: Chain
    centred: dict[Node, Node]


@dataclass(frozen=True)
class NormalEquations:
    """
    >>> from derive.calculus.design import design
    >>> from derive.formula.spec import specify
    >>> from derive.render.text import Text
    >>> spec = specify("theta^T x")
    >>> Text(spec)(NormalEquations(design(spec)).equations.solution.result)
    '(XᵀX)⁻¹Xᵀy'
    """

    design: Design

    @property
    def spec(self) -> Spec:
        return self.design.spec

    @cached_property
    def _target(self) -> Node:
        found, spec = self.design.hessian, self.spec
        at = places(found.slope)
        slope = found.in_parameters(collected(found.slope.result, at))
        slope = _at_zero(spec, Entries(spec, at).of(slope, at))
        parts = terms(
            tree.neg(tree.div(slope, self.design.curvature)), lambda part: part != self.design.weight
        )
        return collected(tidy(added(*(one.node for one in parts))), at)

    @cached_property
    def target(self) -> Node:
        """y, or else a name for what takes its place."""
        if self._target.op == "data":
            return self._target
        return tree.data(self.spec.fresh("t r q"), shape(self._target))

    @cached_property
    def names(self) -> dict[Node, Node]:
        """D and t, if they are needed."""
        if self.target == self._target:
            return self.design.names
        return self.design.names | {
            stacked_name(self.spec, self.target): all_at_once(self.spec, self._target)
        }

    def _upright(self, p: Node) -> Node:
        """With a row for each feature, so that X can multiply it."""
        rows = shape(self.design.features[p])
        if p.axes[: len(rows)] != rows:
            return transposed(p)
        is_one_row = p.axes and not rows and not self._weights_and_intercept
        return transposed(p) if is_one_row else p

    def _gradient(self, p: Node, lines: list[Line], checker: AllExamples) -> Chain:
        """The gradient in p, upright, and then these lines."""
        chain = derivation(self.spec).gradient[p.text]
        left, start, result = chain.left, chain.start, self.design.hessian.in_parameters(chain.result)
        if self._upright(p) != p:
            left, start, result = transposed(left), transposed(start), _turned(result)
        return Chain(left, start, [("from above", result), *lines], FromDerivative(start, result, checker))

    def _penalty_slope(self, p: Node, over: Node = tree.ONE, at_zero: bool = False) -> Node:
        """Upright, and divided by a scalar."""
        at = Entries(self.spec).indices(p.axes)
        slope = self.design.hessian.penalty_slope(tree.entry(p, *at))
        slope = divided(_at_zero(self.spec, slope) if at_zero else slope, over)
        if slope == tree.ZERO:
            return slope
        if self._upright(p) == p:
            return collected(slope, at)
        return _turned(collected(slope, at))

    def _penalty_block(self, p: Node, q: Node) -> Node:
        """Over the scale. With several outputs, it acts on each alike."""
        found = self.design
        if not self.target.axes:
            return found.of_penalty(p, q, over=found.scale)
        multiples = ridge(found.hessian)
        assert multiples is not None
        if p != q or p not in multiples:
            return tree.ZERO
        multiple, rows = divided(multiples[p], found.scale), shape(found.features[p])
        return scaled(multiple, identity(rows[0], self.spec.fresh("I Id"))) if rows else multiple

    def _in_matrices(self, p: Node, columns: dict[Node, Node], target: Node) -> list[Line]:
        """The gradient in p, stacked and then multiplied out."""
        found, own = self.design, columns[p]
        prediction = added(*(applied(column, self._upright(q)) for q, column in columns.items()))
        stacked = scaled(found.scale, found.gram(own, _minus(prediction, target)))
        products = []
        for q, column in columns.items():
            if q in self._vectors:
                products.append(found.gram(own, applied(column, self._upright(q))))
            else:
                products.append(self._times(p, found.gram(own, column), q))
        expanded = _minus(added(*products, self._penalty_slope(p, found.scale)), found.gram(own, target))
        return [
            ("stacked", added(stacked, self._penalty_slope(p))),
            ("expand", scaled(found.scale, expanded)),
        ]

    def _times(self, p: Node, block: Node, q: Node) -> Node:
        """The block in p's row and q's column, times q."""
        if not shape(block):
            return tree.mul(block, self._upright(q))
        return (
            applied(block, self._upright(q)) if p in self._vectors else tree.matmul(block, self._upright(q))
        )

    def _equations(
        self, columns: dict[Node, Node], target: Node, first: list[Line], checker: AllExamples
    ) -> Equations:
        """For z = Σ column·parameter. The `first` lines lead from each gradient to these columns."""
        found, unknowns = self.design, [self._upright(p) for p in columns]
        gradients, matrix, right = [], [], []
        for p, own in columns.items():
            chain = self._gradient(p, [*first, *self._in_matrices(p, columns, target)], checker)
            row = {
                q: added(found.gram(own, column), self._penalty_block(p, q)) for q, column in columns.items()
            }
            fixed = self._penalty_slope(p, tree.neg(found.scale), at_zero=True)
            side = added(found.gram(own, target), fixed)
            products = added(*(self._times(p, block, q) for q, block in row.items()))
            checker.check(chain.result, tree.mul(found.scale, _minus(products, side)), "collect")
            gradients.append(chain)
            matrix.append(list(row.values()))
            right.append(side)
        solution = None
        if len(columns) == 1 and self._vectors:
            lines = [("solve", tree.matmul(inverse(matrix[0][0]), right[0]))]
            solution = Chain(
                unknowns[0], unknowns[0], lines, Solves(checker, gradients[0].result, found.scale)
            )
        return Equations(gradients, matrix, unknowns, right, solution)

    @property
    def _vectors(self) -> list[Node]:
        """The parameters whose feature is a vector."""
        return [p for p, feature in self.design.features.items() if shape(feature)]

    @cached_property
    def _weights_and_intercept(self) -> tuple[Node, Node] | None:
        """If the model has no other parameters, and the penalty leaves the intercept alone."""
        features, penalised = self.design.features, (self.spec.penalty or tree.ZERO).leaves()
        weights = [p for p in self._vectors if features[p].op == "data"]
        intercepts = [p for p in features if features[p] == tree.ONE and p not in penalised]
        return (weights[0], intercepts[0]) if weights and intercepts and len(features) == 2 else None

    def _predicted(self, w: Node, x: Node) -> Node:
        upright = self._upright(w)
        return tree.matmul(transposed(upright) if len(w.axes) == 2 else w, x)

    @cached_property
    def centring(self) -> Centring | None:
        if not self._weights_and_intercept:
            return None
        spec, found, (w, b) = self.spec, self.design, self._weights_and_intercept
        total = tree.name(spec.count) if found.weight == tree.ONE else tree.total(found.weight)
        data = (found.features[w], self.target)
        x, y = bars = [barred(u.text, u.axes) for u in data]
        means, centred = {}, {}
        for u, bar in zip(data, bars, strict=True):
            weighted = tree.total(tidy(tree.mul(found.weight, u)))
            means[bar] = tidy(tree.div(weighted, total))
            name = tree.data(u.text + ("c" if "_" in u.text else "_c"), u.axes)
            centred[stacked_name(spec, name)] = all_at_once(spec, _minus(u, bar))
        checker, scale = AllExamples(spec, self.names | means), tidy(tree.mul(found.scale, total))
        gradient = self._gradient(
            b, [("by name", scaled(scale, _minus(added(self._predicted(w, x), b), y)))], checker
        )
        lines = [("solve", _minus(y, self._predicted(w, x)))]
        return Centring(means, gradient, Chain(b, b, lines, Solves(checker, gradient.result, scale)), centred)

    @cached_property
    def equations(self) -> Equations:
        spec, found, centring = self.spec, self.design, self.centring
        if not centring or not self._weights_and_intercept:
            return self._equations(
                found.columns, stacked_name(spec, self.target), [], AllExamples(spec, self.names)
            )
        (w, b), (x_mean, y_mean), (columns, target) = (
            self._weights_and_intercept,
            centring.means,
            centring.centred,
        )
        x = found.features[w]
        error = tree.add(self._predicted(w, _minus(x, x_mean)), tree.neg(_minus(self.target, y_mean)))

        def mean(feature: Node) -> Node:
            product = [tree.call("outer", feature, error)] if shape(error) else [error, feature]
            return added(
                scaled(found.scale, tree.total(prune(tree.mul(found.weight, *product)))),
                self._penalty_slope(w),
            )

        first = [("substitute", mean(x)), ("errors add to 0", mean(_minus(x, x_mean)))]
        names = self.names | centring.means | centring.centred | {b: centring.solution.result}
        return self._equations({w: columns}, target, first, AllExamples(spec, names))
