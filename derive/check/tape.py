"""A bound on the rounding error of each part of a formula that is worked out in floats."""

import math
from collections.abc import Mapping
from functools import partial

import mpmath
import numpy as np

from derive.formula.floats import Array, Evaluator

_NUDGE = 1e-9  # Small enough for a first-order change, and far above float64's own rounding.


class Tape(Evaluator):
    libraries = (math, mpmath)  # mpmath is slow, but a check has few rows and needs every function.

    def errors(self, values: Mapping[int, Array]) -> dict[int, Array]:
        """Running error analysis: times the machine's epsilon, these bound each value's rounding error."""
        errors: dict[int, Array] = {}
        for slot, value in values.items():
            if np.ndim(value) == 0 and value % 1 == 0:  # A whole number is exact.
                errors[slot] = np.zeros(())
                continue
            errors[slot] = np.abs(value)
            if slot not in self.steps:
                continue
            operation, args = self.steps[slot]
            inputs = [values[arg] for arg in args]
            if isinstance(operation, partial):  # A `where` only passes on the error of the case in force.
                errors[slot] = operation(inputs[0], errors[args[1]], errors[args[2]])
                continue
            for k, arg in enumerate(args):
                nudged = operation(*inputs[:k], inputs[k] + _NUDGE * errors[arg], *inputs[k + 1 :])
                errors[slot] = errors[slot] + np.abs(nudged - value) / _NUDGE
        return errors
