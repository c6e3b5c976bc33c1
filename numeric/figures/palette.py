"""One colour for each concept, shared by figures, prose and the playground.

The hues are Okabe and Ito's, darkened for light pages and lightened for dark ones so that each
can also colour text. No figure tells two things apart by colour alone.
"""

COLOURS = {
    # name: (on a light page, on a dark page)
    "data": ("#44526b", "#c3cde0"),
    "model": ("#b83280", "#f58ac6"),
    "cost": ("#0a6fb8", "#62b5f5"),
    "gradient": ("#946c00", "#f0d050"),
    "path": ("#c9480a", "#ff9457"),
    "minimum": ("#007a5a", "#4fd9a8"),
    "ink": ("#1f2430", "#e4e7ee"),
    "muted": ("#667085", "#9ba4b5"),
    "paper": ("#ffffff", "#1e2129"),
}

DATA, MODEL, COST, GRADIENT, PATH, MINIMUM, INK, MUTED, PAPER = (light for light, _ in COLOURS.values())


def css() -> str:
    """The variables `--dd-data`, `--dd-model` and so on. A page needs them once, to look right in dark."""
    light, dark = ("".join(f"--dd-{name}:{pair[k]};" for name, pair in COLOURS.items()) for k in (0, 1))
    return f':root{{{light}}}[data-md-color-scheme="slate"]{{{dark}}}'
