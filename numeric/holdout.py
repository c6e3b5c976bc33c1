"""Sets some examples aside, to try a fit on examples that it has not seen."""

from dataclasses import replace
from numbers import Integral, Real

import numpy as np

from numeric.data import Data
from numeric.errors import InputError
from numeric.wording import option


def _count(share: object, m: int) -> int:
    if not (isinstance(share, Real) and 0 < float(share) < 1):
        raise InputError(
            f"the share to hold out must be between 0 and 1, as in {option('test', 0.2)}, not {share!r}."
        )
    count = max(1, round(float(share) * m))
    if count == m:
        raise InputError(f"{option('test', share)} holds out every example, and leaves none to fit.")
    return count


def held_out(data: Data, share: float | None, seed: int, by_class: bool) -> Data:
    """The training examples, which carry the others as `test`. `by_class` holds out that share of each class.

    >>> train = held_out(Data((), np.array([0.0] * 8 + [1.0] * 4)), 0.25, seed=0, by_class=True)
    >>> train.m, train.test.y.tolist()
    (9, [0.0, 0.0, 1.0])
    """
    if not share:
        return data
    if data.is_placeholder:
        raise InputError(f"a plain function has no data for {option('test')} to hold out.")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}.")
    count = _count(share, data.m)
    order = np.random.default_rng(seed).permutation(data.m)
    if by_class:
        classes = data.y if data.y.ndim == 1 else data.y.argmax(axis=1)
        order = order[np.argsort(classes[order], kind="stable")]
    evenly_spaced = (2 * np.arange(count) + 1) * data.m // (2 * count)
    is_test = np.zeros(data.m, bool)
    is_test[order[evenly_spaced]] = True
    train, test = data.take(np.flatnonzero(~is_test)), data.take(np.flatnonzero(is_test))
    return replace(train, skipped=data.skipped, test=test)
