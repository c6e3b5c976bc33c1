"""A problem and data in, an objective out. Data that the cost cannot take is refused."""

import numpy as np

from derive.formula.spec import Spec
from derive.kernels.collapsed import Collapsed
from derive.kernels.compiled import compiled
from derive.kernels.summed import Summed, quietly
from numeric.blocks import slices
from numeric.collapse import stack
from numeric.data import Data, require_finite
from numeric.errors import InputError


def _require_target(spec: Spec, data: Data) -> None:
    if spec.domain.holds is None:
        return
    for rows in slices(data.m):
        fine = spec.domain.holds(data.y[rows])
        if not fine.all():
            row = rows.start + int(fine.argmin())
            raise InputError(
                f"y is {data.y[row]:.15g} in {data.place(row)}, but it must be {spec.domain.words} "
                f"(the target is {spec.target}).\n  Recode that column, or choose another loss or target."
            )


@quietly
def _require_defined(objective: Summed) -> None:
    code, data = objective.code, objective.data
    is_square = isinstance(objective, Collapsed)
    only_inputs = all(feature.is_Atom for feature in code.features) and not is_square
    for rows in slices(data.m, 4 * len(data.inputs) + 1):  # Room for a few features of each input.
        require_finite(data, code.spec.inputs, rows)
        if only_inputs:
            continue
        columns = objective.columns(rows)
        values = code.square_columns(*columns) if is_square else code.plain_features(*columns)
        fine = np.isfinite(stack(values, len(columns[0]))).all(axis=0)
        if not fine.all():
            row = rows.start + int(fine.argmin())
            raise InputError(f"the cost is undefined or overflows in {objective.describe(row)}.")


def bind(spec: Spec, data: Data) -> Summed:
    if len(data.inputs) != len(spec.inputs):
        raise InputError(f"the model reads {len(spec.inputs)} input(s), but the data has {len(data.inputs)}.")
    _require_target(spec, data)
    code = compiled(spec)
    if not code.z:
        raise InputError(
            "the parameters cancel out of the loss, so the data cannot tell anything about them."
        )
    if not code.square:
        objective = Summed(code, data)
        _require_defined(objective)
        return objective
    collapsed = Collapsed(code, data)
    # A NaN in any row reaches the sums, so clean data is read only once.
    with np.errstate(all="ignore"):
        size = np.vdot(collapsed.rows, collapsed.rows) + collapsed.aims @ collapsed.aims + collapsed.rest
    if not np.isfinite(size):
        _require_defined(collapsed)
        raise InputError("the data is so large that the cost overflows. Divide it by a power of ten.")
    return collapsed
