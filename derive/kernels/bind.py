"""A problem and data in, an objective out. Data that the cost cannot take is refused."""

import numpy as np

from derive.calculus.naming import structure
from derive.formula.reading import MAX_PARAMETERS
from derive.formula.spec import Spec
from derive.formula.unrolled import unrolled
from derive.kernels.batched import Batched
from derive.kernels.collapsed import Collapsed
from derive.kernels.compiled import compiled
from derive.kernels.layouts import layout, roles_of, sizes_on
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
            row, *output = np.argwhere(~fine)[0]
            row += rows.start
            raise InputError(
                f"y is {data.y[row, *output]:.15g} in {data.place(row)}, but it must be {spec.domain.words} "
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


def _with_one_index(spec: Spec, data: Data) -> Spec | None:
    """A small model such as w @ x + b, written out. Its kernel is then one product of θ with the features.

    That way it gets all that is known of one index: exact solutions, and a single pass over the data.
    """
    sizes = sizes_on(spec, data)
    if data.y.ndim > 1 or len(sizes) > 1 or layout(spec, sizes).size > MAX_PARAMETERS:
        return None
    key = (unrolled, *sizes.values())
    if key not in spec.results:
        scalar = unrolled(spec, sizes)
        spec.results[key] = scalar if len(structure(scalar).indices) == 1 else None
    return spec.results[key]


def _in_arrays(spec: Spec, data: Data) -> Summed | Batched:
    if data.y.ndim != 1 + len(spec.leaf("y").axes):
        raise InputError("this data was read for a model with another shape of y. Read it for this one.")
    scalar = _with_one_index(spec, data)
    if scalar:
        return _in_scalars(scalar, data)
    objective = Batched(spec, data)
    with np.errstate(all="ignore"):
        is_clean = np.isfinite(sum(column.sum() for column in objective.columns))  # A NaN reaches the sum.
    if not is_clean:
        roles = roles_of(spec).inputs(len(data.inputs))
        for rows in slices(data.m):
            require_finite(data, roles, rows)
    return objective


def bind(spec: Spec, data: Data) -> Summed | Batched:
    spec.require_values()
    _require_target(spec, data)
    return _in_arrays(spec, data) if spec.arrays else _in_scalars(spec, data)


def _in_scalars(spec: Spec, data: Data) -> Summed:
    if len(data.inputs) != len(spec.inputs):
        raise InputError(f"the model reads {len(spec.inputs)} input(s), but the data has {len(data.inputs)}.")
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
