"""Small made-up data sets and points to test on."""

from collections.abc import Iterable

import numpy as np

from derive.formula.spec import Spec
from derive.kernels.layouts import roles_of
from numeric.data import Array, Data
from numeric.errors import InputError
from numeric.roles import Roles
from numeric.wording import option

_FEATURES, _OUTPUTS = 4, 3
"""Unless the problem sets them. They differ, so that a missing transpose shows."""
_MOST_COLUMNS = 100_000


def _widths(spec: Spec, roles: Roles) -> tuple[int, int]:
    """The numbers of input columns and of outputs."""
    sizes = spec.arrays.known() if spec.arrays else {}
    # The outputs come first: if their number is the features' too, it is three.
    outputs = [sizes.setdefault(axis, _OUTPUTS) for axis in spec.leaf("y").axes]
    entries = sizes.get(spec.leaf(roles.vector).axes[0], _FEATURES) if roles.vector else 0
    if entries + sum(outputs) > _MOST_COLUMNS:
        raise InputError(f"made-up data has at most {_MOST_COLUMNS:,} columns. Give {option('data')}.")
    return entries + len(roles.scalars), sum(outputs)


def made_up(spec: Spec, m: int, seed: int, signed: bool = False, spread: float = 1, digits: int = 1) -> Data:
    """Inputs up to 3 in size, and a noisy trend in them as a y that the target allows."""
    generator, roles = np.random.default_rng(seed), roles_of(spec)
    count, outputs = _widths(spec, roles)
    inputs = generator.uniform(-3 if signed else 0.2, 3, (count, m)).round(digits)
    centred = inputs - inputs.mean(axis=1, keepdims=True)
    trend = centred.sum(axis=0)
    if outputs:  # Each has a direction of its own.
        trend = centred.T @ generator.normal(size=(count, outputs))
    trend = trend / max(1, count) ** 0.5 + generator.normal(size=trend.shape)
    classes: tuple[int, ...] = ()
    if roles.reconstructs:
        y = inputs[:outputs].T
    elif roles.classes:
        classes, labels = tuple(range(outputs)), trend.argmax(axis=1)
        labels[:outputs] = classes[:m]  # No class goes without an example.
        y = labels[:, None] == classes
    elif roles.pair:
        y = np.take(roles.pair, trend > np.median(trend, axis=0))
    else:
        y = (trend if signed and not spec.domain.holds else np.abs(trend + 3) + 0.1) * spread
        y = y.round(digits + max(0, -int(np.log10(spread))))
    return Data(tuple(inputs), y.astype(float), source="made-up data", classes=classes)


def listed(names: Iterable[str], values: Iterable[float | Array]) -> str:
    """`x = [1, 2], w = 0.5`"""

    def shown(value: float | Array) -> str:
        return f"[{', '.join(map(shown, value))}]" if isinstance(value, np.ndarray) else f"{value:.15g}"

    return ", ".join(f"{name} = {shown(value)}" for name, value in zip(names, values, strict=True))
