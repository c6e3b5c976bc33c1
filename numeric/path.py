"""The points that a descent keeps."""

import numpy as np

from numeric.data import Array

MAX_PATH = 50_000_000
"""Numbers: 400 MB."""


class Path:
    """The points of a run. Whenever they outgrow the limit, every other one is dropped."""

    def __init__(self, start: Array) -> None:
        self.stretches, self.taken, self.stride = [start[None]], 0, 1
        self.latest = start[None]
        """The last four points, whatever the stride."""
        self.room = max(3, MAX_PATH // len(start))

    def extend(self, thetas: Array) -> None:
        self.latest = np.concatenate([self.latest, thetas[-4:]])[-4:]
        first = -(self.taken + 1) % self.stride
        self.stretches.append(thetas if self.stride == 1 else thetas[first :: self.stride].copy())
        self.taken += len(thetas)
        while self.taken // self.stride + 2 > self.room:  # The start and the end need rows too.
            self.stretches = [np.concatenate(self.stretches)[::2].copy()]
            self.stride *= 2

    def whole(self) -> Array:
        end = [self.latest[-1:]] if self.taken % self.stride else []
        return np.concatenate([*self.stretches, *end])
