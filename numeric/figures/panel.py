"""A panel is one plot with its words; a figure is some panels side by side."""

import io
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.figure
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from numeric.figures.palette import INK, MUTED, PAPER

WIDTH, HEIGHT = 340, 290
"""In points. Two panels fit a page's column at about this size in pixels, and one fits a phone."""
NARROW = 228
FONT = 12.5
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 14, 30, 42
ASPECT = (WIDTH - _LEFT - _RIGHT) / (HEIGHT - _TOP - _BOTTOM)

_STYLE = {
    "font.size": FONT,
    "text.color": INK,
    "text.parse_math": False,
    "axes.facecolor": "none",
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 2.2,
    "lines.solid_capstyle": "round",
}


@dataclass(frozen=True)
class Panel:
    title: str
    alt: str
    """What the plot shows, for a reader who cannot see it."""
    draw: Callable[[Axes], None]
    xlabel: str = ""
    ylabel: str = ""
    narrow: bool = False
    """Whether it is square and small, so that three fit in a row."""
    draw_3d: Callable[[Any], None] | None = None
    """For Matplotlib's 3-D axes, if it has three dimensions. `draw` projects them onto flat ones."""

    @property
    def size(self) -> tuple[int, int]:
        return (NARROW, NARROW - _LEFT - _RIGHT + _TOP + _BOTTOM) if self.narrow else (WIDTH, HEIGHT)


def number(value: float, digits: int = 3) -> str:
    """Short, with a true minus sign: 0.583, 1250, 310k, 4.28e−7."""
    value = float(f"{value:.{digits}g}") + 0.0
    text = f"{value:.12g}"
    if value and not 1e-3 <= abs(value) < 1e9:
        text = np.format_float_scientific(value, trim="-")
    elif abs(value) >= 1e4:
        unit, suffix = (1e3, "k") if abs(value) < 1e6 else (1e6, "M")
        text = f"{value / unit:.12g}{suffix}"
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("-", "−")


def point(names: Sequence[str], values: Sequence[float], digits: int = 3) -> str:
    return ", ".join(f"{name} = {number(value, digits)}" for name, value in zip(names, values, strict=True))


def clipped(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def _ticks(ax: Axes, narrow: bool) -> int:
    """Few and short ticks. Returns the length of the longest on the left."""
    longest = 0
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "log":
            axis.set_major_locator(LogLocator(numticks=6))
            axis.set_minor_locator(NullLocator())
        elif axis.isDefault_majloc:
            axis.set_major_locator(MaxNLocator(4 if narrow else 5, steps=[1, 2, 5, 10], min_n_ticks=3))
        axis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 10)))
        low, high = sorted(axis.get_view_interval())
        longest = max((len(number(t, 10)) for t in axis.get_majorticklocs() if low <= t <= high), default=0)
    ax.tick_params(colors=MUTED, labelsize=FONT - 1, length=3, pad=3)
    return longest


class Figure(matplotlib.figure.Figure):
    """A Matplotlib figure of panels, two or three to a row. `savefig` writes it to a file."""

    def __init__(self, panels: Sequence[Panel]) -> None:
        self.panels = tuple(panels)
        self.alt = " ".join(panel.alt for panel in panels)
        columns = 2 if len(panels) == 4 else min(len(panels), 3)
        rows = -(-len(panels) // columns)
        width, height = (max(panel.size[k] for panel in panels) for k in (0, 1))
        with matplotlib.style.context(["default", _STYLE]), np.errstate(all="ignore"):
            super().__init__((columns * width / 72, rows * height / 72), dpi=144, facecolor=PAPER)
            for k, panel in enumerate(panels):
                self._add(panel, k % columns * width, (rows - 1 - k // columns) * height)

    def _add(self, panel: Panel, x: float, y: float) -> None:
        width, height = panel.size
        across, up = self.get_size_inches() * 72

        def box(left: float, bottom: float) -> tuple[float, float, float, float]:
            sides = (width - left - _RIGHT) / across, (height - bottom - _TOP) / up
            return (x + left) / across, (y + bottom) / up, *sides

        framed = bool(panel.xlabel)
        ax = self.add_axes(box(_LEFT, _BOTTOM) if framed else box(_RIGHT, 4), label=panel.title)
        panel.draw(ax)
        lines = textwrap.wrap(clipped(panel.title, width // 4), int(width / 7.8))[:2]
        baselines = (12,) if len(lines) == 1 else (4, 18)  # In points above the plot, from the last line up.
        for line, baseline in zip(reversed(lines), baselines, strict=False):
            place = (x + width / 2) / across, (y + height - _TOP + baseline) / up
            self.text(*place, line, ha="center", weight="bold")
        if not framed:
            ax.set_axis_off()
            return
        room = 23 + 7 * _ticks(ax, panel.narrow)
        left = max(_LEFT, room)
        ax.set_position(box(left, _BOTTOM))
        ax.set_xlabel(clipped(panel.xlabel, width // 9), va="baseline")
        ax.set_ylabel(clipped(panel.ylabel, height // 9), va="baseline")
        if len(panel.ylabel) < 3:
            ax.yaxis.label.set(rotation=0, va="center")
        ax.xaxis.set_label_coords(0.5, (7 - _BOTTOM) / (height - _TOP - _BOTTOM))
        ax.yaxis.set_label_coords((12 - room) / (width - left - _RIGHT), 0.5)

    def _repr_png_(self) -> bytes:
        """How a notebook shows it."""
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=96)
        return image.getvalue()
