"""`existence.separation` for arrays: the losses see the parameters through one linear z, often a vector."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from derive.calculus.derivation import parameter_slopes
from derive.calculus.linear_layer import linear_layer
from derive.calculus.textbook import textbook
from derive.fitting.existence import separated, signed_rows
from derive.fitting.judge import judge_arrays
from derive.formula import tree
from derive.formula.arrays import is_array_operation, is_call, shape
from derive.formula.program import Program
from derive.formula.spec import Spec
from derive.formula.tree import YHAT, Node
from derive.kernels.batched import Batched
from derive.kernels.shape import falling, one_entry
from numeric.blocks import slices
from numeric.collapse import triangular, whiten
from numeric.data import Array
from numeric.quasi_newton import cheap_steps
from numeric.separation import separating_direction

Margins = Callable[[Array, Array], Array]
"""Given y, and the moves of z with an axis for the directions last: a row for each condition.

Along a direction with no negative margin, no loss rises. With a positive one too, some loss falls for ever.
"""

_QUICK_PROGRAMME, _LARGEST_PROGRAMME = 60, 500
"""Unknowns in a linear programme that takes less time than a descent, and in one that takes seconds."""
_EXAMPLES_PER_UNKNOWN = 20
"""In a sample. With two for each, random labels are as often separable as not."""
_PASSES = 1000
"""If a boundary separates all the examples, a descent finds it well within so many passes."""
_CLEAR = 1e-6
"""A margin of this share of the largest is no rounding."""


def _against_each_class(y: Array, moves: Array) -> Array:
    """How much the example's class gains on each of the others."""
    gains = np.einsum("ik,ikp->ip", y, moves)[:, None] - moves
    return gains[y == 0]


def _slope_is_softmax_less_y(spec: Spec, z: Node) -> bool:
    """Then the loss changes by −Σ softmax(z)ₖ·marginₖ, and each of those weights is positive."""
    slopes = parameter_slopes(spec)
    slope = slopes.derivative.without([z]).written_out(slopes.slope(z))
    powers = tree.call("exp", z)
    spellings = (tree.call("softmax", z), tree.div(powers, tree.call("sum", powers)))
    return slope.op == "add" and any(set(slope.args) == {p, tree.neg(spec.leaf("y"))} for p in spellings)


def _loss_of_one_output(spec: Spec, z: Node) -> Spec | None:
    """The loss as a problem in one scalar z, if it is a sum over the entries of z."""
    program = textbook(spec)
    loss = program.without([z]).written_out(program.output)
    term = loss.args[0] if is_call(loss, "sum") else loss
    if shape(term) != z.axes or any(map(is_array_operation, term.walk())):
        return None
    if any(leaf.op == "data" for leaf in term.leaves() if leaf not in (z, spec.leaf("y"))):
        return None
    target = "binary" if spec.target == "class" else spec.target
    model, loss = Program({YHAT: tree.name("z'")}), one_entry(term.substitute({z: YHAT}))
    return replace(
        spec, model=model, loss=loss, penalty=None, target=target, parameters=("z'",), inputs=(), arrays=None
    )


def _margins(objective: Batched, z: Node) -> tuple[Margins, bool] | None:
    """With whether they are about classes. None if no loss is known to fall for ever."""
    spec, y = objective.spec, objective.data.y
    if spec.target == "class" and z.axes and _slope_is_softmax_less_y(spec, z):
        is_one_hot = ((y == 0) | (y == 1)).all() and (y.sum(axis=1) == 1).all()
        return (_against_each_class, True) if is_one_hot else None
    scalar = _loss_of_one_output(spec, z) if z.axes == spec.leaf("y").axes else None
    ways = falling(scalar) if scalar else {}
    if not (None in ways or any((y == value).any() for value in ways)):
        return None

    def entry_by_entry(y: Array, moves: Array) -> Array:
        return signed_rows(moves.reshape(y.size, -1), y.ravel(), ways)

    return entry_by_entry, len(ways) > 1


class _Separation:
    def __init__(self, objective: Batched, margins: Margins) -> None:
        self.objective, self.margins = objective, margins
        self.free = np.flatnonzero(~objective.penalised)

    def _in_theta(self, directions: Array) -> Array:
        whole = np.zeros((len(directions), self.objective.layout.size))
        whole[:, self.free] = directions
        return whole

    def along(self, directions: Array, rows: slice) -> Array:
        """The margins of these examples, with a column for each direction in the unpenalised entries."""
        moves = self.objective.moves(self._in_theta(directions), rows)
        return self.margins(self.objective.data.y[rows], moves)

    def separates_all(self, theta: Array) -> bool:
        margins = self.along(theta[None, self.free], slice(None))
        return bool(margins.min() > _CLEAR * np.abs(margins).max())

    @cached_property
    def whitening(self) -> tuple[Array, Array]:
        count = len(self.free)
        blocks = slices(self.objective.data.m, count)
        return whiten(np.concatenate([triangular(self.along(np.eye(count), rows)) for rows in blocks]))

    def by_programme(self) -> bool:
        count, m = len(self.free), self.objective.data.m
        constraints, (basis, strength) = partial(self.along, np.eye(count)), self.whitening
        if not strength.any():
            return False
        return separating_direction(constraints, np.zeros((0, count)), m, basis[:, strength > 0]) is not None

    def is_ruled_out_by_a_sample(self) -> bool:
        """Each direction must be blocked by an example of the sample, or change no example's margin."""
        objective, size = self.objective, _EXAMPLES_PER_UNKNOWN * len(self.free)
        if objective.data.m < 10 * size or len(self.free) > _LARGEST_PROGRAMME:
            return False
        sample = _Separation(objective.on(objective.data.sample(size)), self.margins)
        if sample.is_found():
            return False
        basis, strength = sample.whitening
        # One random mixture stands for all the directions that change no margin in the sample.
        mixture = np.random.default_rng(0).normal(size=len(basis))
        mixture[strength != 0] = 0
        unseen = basis @ mixture
        moves = objective.moves(self._in_theta(unseen[None]), slice(None))
        return bool(np.abs(self.margins(objective.data.y, moves)).max() <= _CLEAR**2 * np.abs(moves).max())

    def is_found(self) -> bool:
        """A large programme is slow, so a descent looks first. It settles most cases, either way."""
        if self.is_ruled_out_by_a_sample():
            return False
        if len(self.free) > _QUICK_PROGRAMME:
            theta = np.zeros(self.objective.layout.size)
            for taken, step in enumerate(cheap_steps(self.objective, theta, _PASSES, convex=True), 1):
                theta = step.theta
                if taken % 10 == 0 and self.separates_all(theta):  # A check costs about a step.
                    return True
            if self.separates_all(theta):
                return True
            if len(self.free) > _LARGEST_PROGRAMME or not judge_arrays(self.objective, theta).doubt:
                return False
        return self.by_programme()


@np.errstate(all="ignore")
def separation(objective: Batched) -> str:
    """Why there is no minimum, if in some direction some losses fall and nothing rises."""
    z = linear_layer(objective.spec)
    if z is None or objective.penalised.all():
        return ""
    found = _margins(objective, z)
    if found is None:
        return ""
    margins, of_classes = found
    return separated(of_classes) if _Separation(objective, margins).is_found() else ""
