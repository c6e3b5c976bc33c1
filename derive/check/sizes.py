"""The sizes at which a problem's arrays are checked, and data and parameters of those sizes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import cycle
from math import prod

import numpy as np

from derive.formula.inference import FEATURES, OUTPUTS, infer
from derive.formula.spec import Spec
from derive.kernels.layouts import entries_of_x, layout
from numeric.data import Array, Data

Sizes = Mapping[str, int]
"""Of each axis. A scalar problem has none."""

ATTEMPTS = 40
"""Points to try, for one at which the cost is defined."""
_SMALL = (3, 2, 4, 5, 6)
"""The outputs get the first, since two classes would hide mistakes. A deep network uses them again."""


def known_sizes(spec: Spec, data: Data | None) -> Sizes:
    """Those that the author and the data give."""
    if not spec.arrays:
        return {}
    given = dict(spec.arrays.given)
    if data is not None:
        given |= {FEATURES: entries_of_x(spec, data.inputs), OUTPUTS: prod(data.y.shape[1:])}
    return infer(spec.arrays.typed, given).sizes


def completed(spec: Spec, known: Sizes) -> Sizes:
    """With a small size for every other axis. They differ, so that no transpose is right by luck."""
    if not spec.arrays:
        return {}
    free = cycle([size for size in _SMALL if size not in known.values()] or _SMALL)
    axes = dict.fromkeys([*spec.leaf("y").axes, *spec.arrays.axes])
    return {axis: known.get(axis) or next(free) for axis in axes}


def at_sizes(spec: Spec, sizes: Sizes) -> Spec:
    """The same problem, as if its author had given these."""
    if not spec.arrays:
        return spec
    given = {name: sizes[axis] for name, axis in spec.arrays.outputs.items()}
    return replace(spec, arrays=replace(spec.arrays, given=given))


def with_every_size(spec: Spec, data: Data) -> Spec:
    """The problem, with a small size wherever neither the author nor the data gives one."""
    known = known_sizes(spec, data)
    sizes = completed(spec, known)
    return spec if sizes == known else at_sizes(spec, sizes)


def shape_of(spec: Spec, sizes: Sizes, name: str) -> tuple[int, ...]:
    return tuple(sizes[axis] for axis in spec.leaf(name).axes)


def shapes_in_words(spec: Spec, sizes: Sizes) -> str:
    """`W of shape (3, 2), b of shape (3,)`"""
    names = [name for name in spec.parameters if spec.leaf(name).axes] or spec.inputs[:1]
    return ", ".join(f"{name} of shape {shape_of(spec, sizes, name)}" for name in names)


def few_rows(spec: Spec, sizes: Sizes) -> int:
    """Each example has a gradient as large as θ. A million numbers in all take a fraction of a second."""
    return min(30, max(2, 10**6 // layout(spec, sizes).size))


def seeded_points(spec: Spec, sizes: Sizes, data: Data, seed: int = 0) -> Iterator[Array]:
    """First parameters that keep each layer near 1 in size. Then other sizes and signs, for a domain."""
    assert spec.arrays
    random = np.random.default_rng(seed)
    columns = np.abs(data.inputs).max(axis=-1, initial=0)
    features = spec.leaf(spec.arrays.vector).axes if spec.arrays.vector else ()
    for attempt in range(ATTEMPTS):
        arrays = []
        for name in spec.parameters:
            axes, shape = spec.leaf(name).axes, shape_of(spec, sizes, name)
            array = random.uniform(0.2, 1, shape) / np.sqrt(max(shape, default=1))
            if attempt % 2 == 0:
                array = array * random.choice([-1, 1], shape)
            if features and features[0] in axes:
                along = np.moveaxis(array, axes.index(features[0]), -1)
                along /= np.maximum(1, columns[: along.shape[-1]])
            decades = min(attempt // 2, 4)
            arrays.append(np.ravel(array) * 10 ** random.uniform(-decades, decades))
        yield np.concatenate(arrays)
