"""Rounding in the bounds on α."""

from decimal import ROUND_FLOOR, Context

ROUNDED_ZERO = 1e-9
"""A negative eigenvalue within this share of the largest is a 0 that has been rounded."""


def rounded_down(bound: float, digits: int = 4) -> str:
    """Never above the bound, so that what is printed as safe is safe."""
    shown = Context(digits, ROUND_FLOOR).create_decimal_from_float(bound)
    return f"{float(shown):.{digits}g}".replace("e-0", "e-")
