"""Small made-up data sets and points to test on."""

from collections.abc import Iterable

import numpy as np

from derive.formula.spec import Spec
from numeric.data import Array, Data


def made_up(spec: Spec, m: int, seed: int, signed: bool = False, spread: float = 1, digits: int = 1) -> Data:
    """Inputs up to 3 in size, and a noisy trend in them as a y that the target allows."""
    generator = np.random.default_rng(seed)
    inputs = generator.uniform(-3 if signed else 0.2, 3, (len(spec.inputs), m)).round(digits)
    trend = (inputs - inputs.mean(axis=1, keepdims=True)).sum(axis=0) / max(1, len(inputs)) ** 0.5
    trend += generator.normal(size=m)
    if spec.domain.values:
        y = np.take(spec.domain.values, trend > np.median(trend))
    else:
        y = (trend if signed and not spec.domain.holds else np.abs(trend + 3) + 0.1) * spread
        y = y.round(digits + max(0, -int(np.log10(spread))))
    return Data(tuple(inputs), y.astype(float), source="made-up data")


def listed(names: Iterable[str], values: Iterable[float | Array]) -> str:
    """`x = [1, 2], w = 0.5`"""

    def shown(value: float | Array) -> str:
        return f"[{', '.join(map(shown, value))}]" if isinstance(value, np.ndarray) else f"{value:.15g}"

    return ", ".join(f"{name} = {shown(value)}" for name, value in zip(names, values, strict=True))
