"""The sizes of a problem's parameters on some data."""

from collections.abc import Mapping
from math import prod

from derive.formula.spec import Spec
from numeric.data import Data
from numeric.layout import Layout


def sizes_on(spec: Spec, data: Data) -> dict[str, int]:
    """Of each axis. A scalar problem has none."""
    if not spec.arrays:
        return {}
    return spec.arrays.sizes(len(data.inputs) - len(spec.inputs) + 1, prod(data.y.shape[1:]))


def layout(spec: Spec, sizes: Mapping[str, int]) -> Layout:
    return Layout({name: tuple(sizes[axis] for axis in spec.leaf(name).axes) for name in spec.parameters})
