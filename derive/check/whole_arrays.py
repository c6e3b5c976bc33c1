"""The derivation's own formulas in arrays, evaluated on data just as they are written.

Exact numbers would take minutes on a wide layer, so these are floats, with an estimate of their rounding.
Nothing here is shared with the kernels.
"""

from collections.abc import Callable

import numpy as np

from derive.calculus.derivation import derivation
from derive.check.sizes import Sizes
from derive.check.tape import Tape
from derive.formula import tree
from derive.formula.arrays import is_call, shape, without_root
from derive.formula.floats import Step
from derive.formula.spec import Spec, per_problem
from derive.formula.tree import Node
from derive.kernels.layouts import by_input, layout
from numeric.data import Array, Data

_JITTERS = (1e-12, 1e-15)
"""Shares by which to disturb each result. The first is well above rounding, so it is measured clearly.
The second is about as small as rounding, for where the effect is not in proportion, as in sin(1e20·x)."""


def _softmax(z: Array) -> Array:
    powers = np.exp(z - z.max(axis=0))
    return powers / powers.sum(axis=0)


def _total(term: Array, y: Array) -> Array:
    """Σ over the examples, of which y tells the number. A term that holds no data counts for each."""
    return np.einsum("...i,i->...", np.atleast_1d(term), np.ones(y.shape[-1]))[..., None]


def _subscripts(node: Node) -> str | None:
    """A product, transpose or sum of entries, in the spelling of `einsum`."""
    ranks = [len(shape(arg)) for arg in node.args] if node.op == "matmul" else []
    if ranks:
        rows, columns = "i"[: ranks[0] - 1], "k"[: ranks[1] - 1]
        return f"{rows}j,j{columns}->{rows}{columns}"
    if node.op == "transpose":
        return "ij->ji"
    if is_call(node, "outer"):
        return "i,j->ij"
    if is_call(node, "sum"):
        return "ijk"[: len(shape(node.args[0]))] + "->"
    return node.text if node.op == "einsum" else None


def _einsum(subscripts: str) -> Callable[..., Array]:
    with_examples = subscripts.replace(",", "...,").replace("->", "...->") + "..."
    return lambda *arrays: np.einsum(with_examples, *arrays)


class _ArrayTape(Tape):
    """Each value has the examples as one more axis, the last. So a scalar goes with every entry."""

    def __init__(self, spec: Spec) -> None:
        assert spec.arrays
        self.y = len(spec.inputs)
        self.gaps: set[int] = set()
        """The slots of the comparisons."""
        variables = [*map(spec.leaf, (*spec.inputs, "y", spec.count, *spec.parameters))]
        constants = {tree.name(name): value for name, value in spec.constants}
        definitions = {**spec.model.definitions, **derivation(spec).known.definitions, **constants}
        super().__init__([*variables, *map(tree.ones, spec.arrays.axes)], definitions)

    def slot(self, node: Node) -> int:
        node = without_root(node)
        if is_call(node, "norm"):
            node = tree.call("sqrt", tree.power(node, tree.TWO))
        slot = super().slot(node)
        if node.op == "compare":
            self.gaps.add(slot)
        return slot

    def _step(self, node: Node) -> Step:
        if node.op == "sum":
            return Step(_total, (self.slot(node.args[0]), self.y))
        if is_call(node, "softmax"):
            return Step(_softmax, (self.slot(node.args[0]),))
        if subscripts := _subscripts(node):
            return Step(_einsum(subscripts), tuple(map(self.slot, node.args)))
        return super()._step(node)


@per_problem
def _tape(spec: Spec) -> _ArrayTape:
    return _ArrayTape(spec)


class ArrayPoint:
    """What `Point` is to scalars. Whatever is undefined, or overflows, raises `ArithmeticError`.

    >>> from derive.formula.spec import specify
    >>> spec, data = specify("w @ x"), Data((np.array([1, 3]), np.array([2, 4])), np.array([1, 2]))
    >>> ArrayPoint(spec, {"n": 2}, data, np.zeros(2)).value(derivation(spec).gradient["w"].result)[0]
    array([-3.5, -5. ])
    """

    def __init__(self, spec: Spec, sizes: Sizes, data: Data, theta: Array) -> None:
        assert spec.arrays
        self.spec, self.sizes, self.data, self.theta = spec, sizes, data, theta
        self.layout, self.tape = layout(spec, sizes), _tape(spec)
        inputs = [array.T for array in by_input(spec, data.inputs)]
        parameters = [view[..., None] for view in self.layout.views(theta)]
        ones = [np.ones((sizes[axis], 1)) for axis in spec.arrays.axes]
        variables = [*inputs, data.y.T, np.array(data.m), *parameters, *ones]
        self._values = {slot: np.asarray(value, float) for slot, value in enumerate(variables)}
        self._jittered: dict[float, dict[int, Array]] = {share: {} for share in _JITTERS}
        self._parameters = range(len(inputs) + 2, len(variables) - len(ones))
        self._measured = {*range(len(inputs) + 1), *self._parameters}

    def afresh(self) -> "ArrayPoint":
        """The same point, with nothing worked out yet."""
        return ArrayPoint(self.spec, self.sizes, self.data, self.theta)

    def assume(self, node: Node, value: Array) -> None:
        """Whatever is worked out from now on takes this for the node's value."""
        self._values[self.tape.slot(node)] = value

    def evaluated(self, node: Node) -> Array:
        """With the examples last."""
        slot = self.tape.slot(node)
        self._values = self.tape.run(self._values, self.tape.sources[slot] - self._values.keys())
        return self._values[slot]

    def _full(self, node: Node, value: Array, rows: int) -> Array:
        """With the examples first."""
        if not np.isfinite(value).all():
            raise ArithmeticError
        return np.moveaxis(np.broadcast_to(value, (*(self.sizes[axis] for axis in shape(node)), rows)), -1, 0)

    def terms(self, node: Node) -> Array:
        """The value on each example."""
        return self._full(node, self.evaluated(node), self.data.m)

    def value(self, node: Node) -> tuple[Array, Array]:
        """A formula with at most one Σ in it, and the sum of the sizes of that Σ's terms."""
        value = self._full(node, self.evaluated(node), 1)[0]
        sums = [part for part in node.walk() if part.op == "sum"]
        if not sums:
            return value, np.abs(value)
        slot, total = self.tape.slot(node), self.tape.slot(sums[0])
        later = [s for s in self.tape.sources[slot] - {total} if total in self.tape.sources[s]]
        sizes = np.abs(self.terms(sums[0].args[0])).sum(axis=0)[..., None]
        spread, rest = (self.tape.run(self._values | {total: s}, later)[slot] for s in (sizes, 0 * sizes))
        return value, self._full(node, np.abs(spread - rest) + np.abs(rest), 1)[0]

    def _roughly(self, slot: int, jitter: float) -> Array:
        """Its value, if each result on the way is off by up to this share. Every kink keeps its case."""
        random, values = np.random.default_rng(slot), self._jittered[jitter]
        for part in sorted(self.tape.sources[slot] - values.keys()):
            values[part] = self._values[part]
            if part in self.tape.gaps or self._measured.isdisjoint(self.tape.sources[part]):
                continue
            value = self.tape.run(values, [part])[part]
            values[part] = value * random.uniform(1 - jitter, 1 + jitter, np.shape(value))
        return values[slot]

    def rounding(self, node: Node) -> Array:
        """Times the machine's epsilon, how far rounding may move a result, or the mean of a term."""
        value, slot = self.evaluated(node), self.tape.slot(node)
        changes = np.sum([np.abs(self._roughly(slot, share) - value) / share for share in _JITTERS], axis=0)
        change = self._full(node, changes, np.atleast_1d(value).shape[-1]).mean(axis=0)
        # An entry may have moved little by chance, so the others count too. 16 allows for a longer way round.
        return 16 * (change + change.mean())

    def is_near_a_kink(self, share: float) -> bool:
        """Whether some case of the gradient changes, if the parameters move by this share of their size."""
        for chain in derivation(self.spec).gradient.values():
            self.evaluated(chain.result)
        gaps = self.tape.gaps & self._values.keys()
        needed = set[int]().union(*(self.tape.sources[gap] for gap in gaps))
        random = np.random.default_rng(0)
        steps = {}
        for slot in needed.intersection(self._parameters):
            value = self._values[slot]
            steps[slot] = share * np.where(value == 0, 1, value) * random.uniform(-1, 1, value.shape)
        for sign in (-1, 1):
            moved = {slot: self._values[slot] + sign * step for slot, step in steps.items()}
            values = self.tape.run(self._values | moved, needed)
            if any((np.sign(values[gap]) != np.sign(self._values[gap])).any() for gap in gaps):
                return True
        return False
