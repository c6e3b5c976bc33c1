"""What the costs of a run so far say about where it is going."""

import numpy as np

from numeric.data import Array


def is_far_above_start(costs: Array) -> bool:
    return bool(costs[-1] > costs[0] + 10 * abs(costs[0]))


def rises_ever_faster(costs: Array) -> bool:
    """Far above its start, the cost has risen by more at each of its last five to ten steps."""
    rises = np.diff(costs[-11:])
    return bool(
        is_far_above_start(costs) and len(rises) >= 5 and rises[0] > 0 and (np.diff(rises) >= 0).all()
    )


def rises_tenfold(costs: Array) -> bool:
    """For a cost that jumps about: its lowest value grows tenfold with each quarter of the run."""
    if len(costs) <= 8:  # Too few to split.
        return False
    _, second, third, fourth = (quarter.min() for quarter in np.array_split(costs, 4))
    return bool(second > abs(costs[0]) and third > 10 * second and fourth > 10 * third)


def has_stopped_falling(costs: Array) -> bool:
    """The second half of the run is no lower than the quarter before it, at its best or on average."""
    _, before, after = np.split(costs, [len(costs) // 4, len(costs) // 2])
    return bool(after.min() >= before.min() and after.mean() >= before.mean())
