"""How a problem and its data fit together: the columns' roles, and the arrays' sizes."""

from collections.abc import Mapping, Sequence
from math import prod

from derive.formula.spec import Spec, per_problem
from numeric.blocks import side_by_side
from numeric.data import Array, Data
from numeric.layout import Layout
from numeric.roles import Roles


@per_problem
def roles_of(spec: Spec) -> Roles:
    """What the problem asks of its data."""
    vector = spec.arrays.vector if spec.arrays else None
    outputs = spec.leaf("y").axes
    is_like_x = vector is not None and outputs == spec.leaf(vector).axes
    return Roles(
        scalars=tuple(name for name in spec.inputs if name != vector),
        vector=vector,
        outputs=bool(outputs),
        classes=spec.target == "class",
        pair=spec.domain.values,
        predicted=spec.predicted or "y",
        reconstructs=is_like_x and "y" not in spec.loss.names(),
    )


def model_inputs(spec: Spec, data: Data) -> list[str]:
    """The roles of the columns that a prediction needs. Only the loss reads the others."""
    roles = roles_of(spec)
    in_model = {name for formula in spec.model.definitions.values() for name in formula.names()}
    return [role for role in roles.inputs(len(data.inputs)) if role in in_model or role not in roles.scalars]


def entries_of_x(spec: Spec, columns: Sequence[Array]) -> int:
    """The vector comes first, and takes all the columns that the other inputs leave."""
    return len(columns) - len(spec.inputs) + 1


def by_input(spec: Spec, columns: Sequence[Array]) -> list[Array]:
    """One array for each input, with a row for each example."""
    if not (spec.arrays and spec.arrays.vector):
        return list(columns)
    n = entries_of_x(spec, columns)
    return [side_by_side(columns[:n]), *columns[n:]]


def sizes_on(spec: Spec, data: Data) -> dict[str, int]:
    """Of each axis. A scalar problem has none."""
    if not spec.arrays:
        return {}
    return spec.arrays.sizes(entries_of_x(spec, data.inputs), prod(data.y.shape[1:]))


def layout(spec: Spec, sizes: Mapping[str, int]) -> Layout:
    return Layout({name: tuple(sizes[axis] for axis in spec.leaf(name).axes) for name in spec.parameters})
