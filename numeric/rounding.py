"""Bounds for print."""

from decimal import ROUND_FLOOR, Context


def rounded_down(bound: float, digits: int = 4) -> str:
    """Never above the bound, so that what is printed as safe is safe."""
    shown = Context(digits, ROUND_FLOOR).create_decimal_from_float(bound)
    return f"{float(shown):.{digits}g}".replace("e-0", "e-")
