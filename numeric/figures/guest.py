"""Panels on axes that the user made. The figure's size, style and other axes stay theirs."""

import textwrap
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from numeric.errors import InputError
from numeric.figures.panel import Panel

_TITLE_WIDTH = 40
"""In characters. Longer titles run into one another on subplots of the usual size."""


def listed(ax: object) -> list[Axes]:
    """One Axes, or any nesting of them such as `plt.subplots` gives, row by row."""
    axes = list(np.array(ax, object).flat)
    if not axes or not all(isinstance(one, Axes) for one in axes):
        raise InputError("ax must be Matplotlib axes, as from: fig, ax = plt.subplots().")
    return axes


def _draw_flat(panel: Panel, ax: Axes) -> None:
    earlier = (ax.get_xlim(), ax.get_ylim()) if ax.has_data() else None
    panel.draw(ax)
    if earlier:  # What was there stays in view.
        across, up = [*earlier[0], *ax.get_xlim()], [*earlier[1], *ax.get_ylim()]
        if ax.get_yscale() == "log":
            up = [end for end in up if end > 0]
        ax.set(xlim=(min(across), max(across)), ylim=(min(up), max(up)))
    if panel.xlabel:
        ax.set_xlabel(panel.xlabel, parse_math=False)
        ax.set_ylabel(panel.ylabel, parse_math=False)
    else:
        ax.set_axis_off()


def draw_on(axes: Sequence[Axes], panels: Sequence[Panel]) -> Figure:
    """A panel on each of the axes. Nothing is drawn unless all of them suit."""
    if len(axes) != len(panels):
        titles = "; ".join(panel.title for panel in panels)
        raise InputError(
            f"this plot needs {len(panels)} axes, and ax has {len(axes)}.\n  Its panels are: {titles}."
        )
    for panel, ax in zip(panels, axes, strict=True):
        if ax.name != "rectilinear" and not (ax.name == "3d" and panel.draw_3d):
            raise InputError(f"“{panel.title}” needs ordinary axes, not the projection {ax.name!r}.")
    with matplotlib.rc_context({"text.parse_math": False}):  # A column's name may hold dollar signs.
        for panel, ax in zip(panels, axes, strict=True):
            if ax.name == "3d" and panel.draw_3d:
                panel.draw_3d(ax)
            else:
                _draw_flat(panel, ax)
            ax.set_title(textwrap.fill(panel.title, _TITLE_WIDTH), parse_math=False)
    return axes[0].figure.figure  # The whole figure, if the axes are in a subfigure.
