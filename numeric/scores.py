"""How well predictions match the targets."""

import numpy as np
from numpy.typing import NDArray

from numeric.data import Array


def r_squared(y: Array, residuals: Array) -> float | None:
    """1 − RSS/TSS, about the mean of y. For several outputs, the mean of theirs. None if y does not vary.

    >>> r_squared(np.array([0.0, 4.0]), np.array([1.0, -1.0]))
    0.75
    """
    spread = np.ptp(y, axis=0)  # Dividing by it keeps the squares within floats.
    if not (spread > 0).all():
        return None
    unexplained = np.square(residuals / spread).sum(axis=0)
    total = np.square((y - y.mean(axis=0)) / spread).sum(axis=0)
    share = float(np.mean(unexplained / total))
    return 1 - share if np.isfinite(share) else None


def chosen_classes(values: Array, threshold: float) -> NDArray[np.intp]:
    """For each example, the number of the class that its prediction, or its target, stands for."""
    if values.ndim > 1:
        return values.argmax(axis=1)
    return (values > threshold).astype(np.intp)
