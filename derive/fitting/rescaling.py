"""The same problem on a scaled input."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from derive.formula.spec import Spec
from derive.formula.tree import YHAT, data
from derive.kernels.compiled import compiled
from numeric.collapse import stack
from numeric.data import Array, Data

_ROUNDING = 1e-9
"""Of the largest feature: least squares reproduces the features this well, if they can be reproduced."""


class Rescaled(NamedTuple):
    data: Data
    """With (x − shift)/scale in place of x."""
    shift: float
    scale: float
    carrier: Array | None
    """The matrix that turns parameters into those of the same curve on the new input, if there is one."""


def _carrier(spec: Spec, before: Data, after: Data) -> Array | None:
    """There is one if x acts only through one index, and the new features span the old."""
    code = compiled(spec)
    if len(code.indices) != 1 or code.indices[0].offset.has(*spec.columns):
        return None
    if data(spec.inputs[0]) in code.structure.body.needed_for(YHAT).users:
        return None
    old, new = np.zeros((2, before.m, len(spec.parameters)))
    for table, rows in ((old, before), (new, after)):
        table[:, code.places[0]] = stack(code.plain_features(*rows.inputs, rows.y), rows.m).T
    if not np.isfinite(new).all():
        return None
    matrix = np.linalg.lstsq(new, old)[0].astype(float)
    return matrix if np.allclose(new @ matrix, old, atol=_ROUNDING * np.abs(old).max()) else None


@np.errstate(all="ignore")
def rescaled(spec: Spec, examples: Data) -> Rescaled:
    """For a model with one input. It is centred too, where the parameters can make up for that."""
    (x,) = examples.inputs

    def by(shift: float, scale: float) -> Rescaled:
        moved = replace(examples, inputs=((x - shift) / scale,))
        return Rescaled(moved, shift, scale, _carrier(spec, examples, moved))

    centred = by(float(x.mean()), float(x.std()) or 1.0)
    if centred.carrier is not None:
        return centred
    return by(0.0, float(np.sqrt(np.mean(x**2))) or 1.0)
