"""One family of figures for any model.

Each function gives a `Panel`, or a list of them. `Figure(panels)` lays them out in Matplotlib, and
`svg(panels)` writes them for a page, which should also hold `css()` once. A path is an array with a
row of parameters for each step. Where no minimum is given it is looked for, and marked if found.
"""

from numeric.figures.comparisons import learning_rates, scaling, shapes, valleys
from numeric.figures.curves import chord, cost_curve, curve_and_slope, difference_errors, recorded_costs
from numeric.figures.fits import fit, residual_plot
from numeric.figures.inline import svg
from numeric.figures.landscape import vantage
from numeric.figures.maps import contours, gradients
from numeric.figures.overview import KINDS, plot
from numeric.figures.palette import COLOURS, css
from numeric.figures.panel import Figure, Panel
from numeric.figures.slices import profile, tangent_slice, turning_slices
from numeric.figures.surfaces import surface

__all__ = [
    "COLOURS", "KINDS", "Figure", "Panel", "chord", "contours", "cost_curve", "css", "curve_and_slope",
    "difference_errors", "fit", "gradients", "learning_rates", "plot", "profile", "recorded_costs",
    "residual_plot", "scaling", "shapes", "surface", "svg", "tangent_slice", "turning_slices", "valleys",
    "vantage",
]  # fmt: skip
