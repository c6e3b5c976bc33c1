"""Figures as SVG for inlining in a page.

Matplotlib's own SVG is a document: it has ids, a date and fixed colours. This backend writes a
fragment with none of them, whose colours are the page's variables and whose text is in its font.
"""

from collections.abc import Sequence
from html import escape
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.colors import to_hex, to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform

from numeric.figures.palette import COLOURS, INK, PAPER
from numeric.figures.panel import Figure, Panel

_UNIT = 10  # Coordinates are whole tenths of a point.
_PAINTS = {light: f"var(--dd-{name},{light})" for name, (light, _) in COLOURS.items()}
_PAINTS[INK] = "currentColor"
_COMMANDS = {int(Path.MOVETO): "m", int(Path.LINETO): "l", int(Path.CURVE3): "q", int(Path.CURVE4): "c"}


def _paint(part: str, rgba: Any) -> str:
    colour = to_hex(rgba[:3])
    opacity = f"{part}-opacity:{rgba[3]:.2g};" if len(rgba) > 3 and rgba[3] < 1 else ""
    return f"{part}:{_PAINTS.get(colour, colour)};{opacity}"


class _Renderer(RendererBase):
    def __init__(self, width: int, height: int) -> None:
        super().__init__()
        self.size = width * _UNIT, height * _UNIT
        self.flip = Affine2D().scale(1, -1).translate(0, height)
        self.elements: list[tuple[str, str, str]] = []
        """The clipping box, the style and the markup of each."""

    def flipy(self) -> bool:
        return False

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> tuple[float, float, float]:
        size = prop.get_size_in_points()
        return 0.56 * size * len(s), size, 0.22 * size

    def _outline(self, path: Path, transform: Transform) -> str:
        words, last = [], ""
        pen = start = np.zeros(2, int)
        for vertices, code in path.iter_segments(transform + self.flip, simplify=path.should_simplify):
            if code == Path.CLOSEPOLY:
                words.append("z")
                pen, last = start, "z"
                continue
            points = np.rint(vertices.clip(-1e6, 1e6) * _UNIT).astype(int).reshape(-1, 2)
            command = _COMMANDS[int(code)]
            repeated = command == last and command != "m"  # SVG would read a repeated move as a line.
            lead = " " if repeated else command
            words.append(lead + " ".join(map(str, (points - pen).ravel().tolist())))
            pen, last = points[-1], command
            if command == "m":
                start = pen
        return "".join(words).replace(" -", "-")

    def draw_path(
        self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: Any = None
    ) -> None:
        style = "" if rgbFace is None or tuple(rgbFace)[3:] == (0,) else _paint("fill", rgbFace)
        if gc.get_linewidth() and gc.get_rgb()[3]:
            style += f"{_paint('stroke', gc.get_rgb())}stroke-width:{gc.get_linewidth() * _UNIT:.0f};"
            dashes = np.multiply(gc.get_dashes()[1] or [], _UNIT).round().astype(int).tolist()
            if dashes:
                style += f"stroke-linecap:butt;stroke-dasharray:{' '.join(map(str, dashes))}"
        outline = self._outline(path, transform) if style else ""
        if outline:
            self.elements.append((self._clip(gc), style, f'<path d="{outline}"/>'))

    def draw_markers(
        self,
        gc: Any,
        marker_path: Path,
        marker_trans: Transform,
        path: Path,
        trans: Transform,
        rgbFace: Any = None,
    ) -> None:
        if gc.get_linewidth() or rgbFace is None or marker_path is not Path.unit_circle():
            super().draw_markers(gc, marker_path, marker_trans, path, trans, rgbFace)
            return
        # A plain dot is the round cap of a line with no length, which takes a sixth of the bytes.
        diameter = np.ptp(marker_trans.transform(marker_path.vertices)[:, 0])
        style = f"{_paint('stroke', rgbFace)}stroke-width:{diameter * _UNIT:.0f}"
        for x, y in (trans + self.flip).transform(path.vertices) * _UNIT:
            if abs(x) + abs(y) < 1e5:
                self.elements.append((self._clip(gc), style, f'<path d="M{x:.0f} {y:.0f}h0"/>'))

    def _clip(self, gc: GraphicsContextBase) -> str:
        box = gc.get_clip_rectangle()
        if not box:
            return ""
        x, bottom, width, height = (round(side * _UNIT) for side in box.bounds)
        y = self.size[1] - bottom - height
        place = f'x="{x}" y="{y}" width="{width}" height="{height}" viewBox="{x} {y} {width} {height}"'
        # Themes give every svg `height: auto`, which some browsers apply to nested ones too.
        return f'{place} style="height:{height}px"'

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        # The page's font has its own widths, so text hangs from the point that it is aligned on.
        side = mtext.get_horizontalalignment() if mtext else "left"
        share, anchor = {"left": (0, "start"), "center": (0.5, "middle"), "right": (1, "end")}[side]
        along = share * self.get_text_width_height_descent(s, prop, ismath)[0]
        x, y = x + along * np.cos(np.radians(angle)), y + along * np.sin(np.radians(angle))
        at = round(x * _UNIT), self.size[1] - round(y * _UNIT)
        style = f"{_paint('fill', gc.get_rgb())}font-size:{prop.get_size_in_points() * _UNIT:.0f}px;"
        style += f"text-anchor:{anchor};"
        if prop.get_weight() == "bold":
            style += "font-weight:600;"
        if mtext and mtext.get_gid() == "halo":
            style += f"{_paint('stroke', to_rgba(PAPER, 0.85))}stroke-width:35;paint-order:stroke"
        turn = f' transform="rotate({-angle:.0f} {at[0]} {at[1]})"' if angle else ""
        self.elements.append(("", style, f'<text x="{at[0]}" y="{at[1]}"{turn}>{_plain(s)}</text>'))

    def markup(self) -> str:
        parts = []
        for clip, clipped in groupby(self.elements, lambda element: element[0]):
            body = "".join(
                f'<g style="{style}">{"".join(element[2] for element in alike)}</g>'
                for style, alike in groupby(clipped, lambda element: element[1])
            )
            parts.append(f"<svg {clip}>{body}</svg>" if clip else body)
        return "".join(parts)


def _plain(text: str) -> str:
    """Neither HTML nor a typesetter that looks for dollar signs will act on it."""
    return escape(text).replace("$", "&#36;")


def _panel(panel: Panel, alone: bool) -> str:
    figure, (width, height) = Figure([panel]), panel.size
    figure.set_dpi(72)
    figure.patch.set_visible(False)
    for text in figure.axes[0].texts:
        text.set(path_effects=[], gid="halo")
    renderer = _Renderer(width, height)
    figure.draw(renderer)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{_plain(panel.alt)}" '
        f'viewBox="0 0 {width * _UNIT} {height * _UNIT}" fill="none" stroke-linejoin="round" '
        f'stroke-linecap="round" style="flex:1 1 {width * 0.88:.0f}px;min-width:0;height:auto;'
        f'max-width:{width * (1.3 if alone or panel.narrow else 1.1):.0f}px">{renderer.markup()}</svg>'
    )


def svg(figure: Figure | Panel | Sequence[Panel]) -> str:
    """One line of HTML: an `<svg>` for each panel, in a row that wraps on a narrow screen."""
    panels = figure.panels if isinstance(figure, Figure) else figure
    if isinstance(panels, Panel):
        panels = [panels]
    row = "display:flex;flex-wrap:wrap;gap:12px 8px;justify-content:center;align-items:start;width:100%"
    return (
        f'<div class="dd-panels" style="{row}">{"".join(_panel(p, len(panels) == 1) for p in panels)}</div>'
    )
