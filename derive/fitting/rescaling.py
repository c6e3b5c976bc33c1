"""The same problem on a scaled input."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from derive.calculus.naming import structure
from derive.formula.spec import Spec
from derive.formula.tree import data
from derive.kernels.code import kernel
from derive.kernels.in_parameters import loss_and_penalty
from numeric.collapse import stack
from numeric.data import Array, Data

_ROUNDING = 1e-9
"""Of the largest feature: least squares reproduces the features this well, if they can be reproduced."""


class Rescaled(NamedTuple):
    data: Data
    """With x divided by its root mean square."""
    centred: bool
    """Whether its mean was taken off first."""
    carrier: Array
    """The matrix that turns parameters into those of the same curve on the new input."""


def _carrier(spec: Spec, before: Data, after: Data) -> Array | None:
    """There is one if the new features span the old, in all the indices at once."""
    features = kernel(spec.columns, list(loss_and_penalty(spec)[0].features))
    old, new = (
        stack(features(*rows.inputs, rows.y), rows.m).T.reshape(-1, len(spec.parameters))
        for rows in (before, after)
    )
    if not np.isfinite(new).all():
        return None
    matrix = np.linalg.lstsq(new, old)[0].astype(float)
    return matrix if np.allclose(new @ matrix, old, atol=_ROUNDING * np.abs(old).max(axis=0)) else None


@np.errstate(all="ignore")
def rescaled(spec: Spec, examples: Data) -> Rescaled | None:
    """For a model with one input. None if the parameters cannot make up for its unit, as in tanh(x − a)."""
    found = structure(spec)
    if data(spec.inputs[0]) in found.body.users or any(i.offset.has(spec.columns[0]) for i in found.indices):
        return None
    for centred in (True, False):
        x = examples.inputs[0] - (examples.inputs[0].mean() if centred else 0)
        moved = replace(examples, inputs=(x / (np.sqrt(np.mean(x**2)) or 1.0),))
        carrier = _carrier(spec, examples, moved)
        if carrier is not None:
            return Rescaled(moved, centred, carrier)
    return None
