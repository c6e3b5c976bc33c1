"""Three dimensions on a flat plot: a floor, an upright axis, and sheets that can be seen through."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from numeric.data import Array
from numeric.figures.palette import INK, MUTED
from numeric.figures.panel import FONT, clipped, number

_AZIMUTH, _ELEVATION, _TALL = np.radians(22), np.radians(27), 0.8
_VIEW = np.array(
    [
        [np.cos(_AZIMUTH), np.sin(_AZIMUTH) * np.sin(_ELEVATION)],
        [-np.sin(_AZIMUTH), np.cos(_AZIMUTH) * np.sin(_ELEVATION)],
        [0, _TALL * np.cos(_ELEVATION)],
    ]
)
# For each axis: its corner, the way its grid lines run, and how its numbers stand off and align.
_EDGES = [
    ([0, 0, 0], [0, 1, 0], [0.03, -0.06], "center"),
    ([0, 0, 0], [1, 0, 0], [-0.03, -0.03], "right"),
    ([0, 1, 0], [-0.015, 0, 0], [-0.025, 0], "right"),
]


def strokes(ax: Axes, lines: Array, colour: str, opacity: float, width: float = 0.7) -> None:
    ax.add_collection(LineCollection(list(lines), colors=[to_rgba(colour, opacity)], linewidths=width))


class Space:
    """The box between two corners, seen from above its front left."""

    def __init__(self, ax: Axes, corners: ArrayLike, names: Sequence[str]) -> None:
        self.ax = ax
        self.low, self.high = np.asarray(corners, float)
        ax.set(xlim=(-0.6, 0.96), ylim=(-0.17, 1.32))
        floor = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]) @ _VIEW
        ax.fill(*floor.T, fc=to_rgba(MUTED, 0.07), ec=to_rgba(MUTED, 0.6), lw=0.7)
        strokes(ax, np.array([[[0, 1, 0], [0, 1, 1]]]) @ _VIEW, MUTED, 0.8)
        for k, (corner, across, off, side) in enumerate(_EDGES):
            for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(self.low[k], self.high[k]):
                share = (tick - self.low[k]) / (self.high[k] - self.low[k])
                if 0.06 <= share <= 0.98:
                    at = corner + share * np.eye(3)[k]
                    strokes(ax, np.array([[at, at + across]]) @ _VIEW, MUTED, 0.25 if k < 2 else 1)
                    x, y = at @ _VIEW + off
                    ax.text(x, y, number(tick, 10), size=FONT - 1.5, color=MUTED, ha=side, va="center")
        for name, (x, y) in zip(names, [(0.56, -0.13), (-0.43, 0.03), (-0.375, 1.19)], strict=True):
            if len(name) > 8 and x < 0:
                ax.text(-0.6, y if y > 1 else -0.09, clipped(name, 22), color=INK)
            else:
                ax.text(x, y, clipped(name, 22), color=INK, ha="center")

    def __call__(self, points: Array, heights: ArrayLike) -> Array:
        """Where points of the floor, raised to these heights, fall on the plot."""
        raised = np.concatenate([points, np.broadcast_to(heights, points.shape[:-1])[..., None]], axis=-1)
        return (raised - self.low) / (self.high - self.low) @ _VIEW

    def sheet(self, grid: Array, colour: str, every: tuple[int, int]) -> None:
        """A projected mesh, with every so many of its lines. Its two faces get different tints."""
        quads = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2).reshape(
            -1, 4, 2
        )
        u, v = quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1]
        facing = u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]  # The diagonals' cross product.
        for face, opacity in ((facing > 0, 0.15), (facing < 0, 0.2)):
            if face.any():
                outline = Path.make_compound_path_from_polys(quads[face])
                self.ax.add_artist(PathPatch(outline, fc=to_rgba(colour, opacity), lw=0))
        strokes(self.ax, grid[:: every[0]], colour, 0.6)
        strokes(self.ax, grid.swapaxes(0, 1)[:: every[1]], colour, 0.3)
