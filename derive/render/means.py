"""Formulas with means in them, as a textbook writes them."""

from derive.calculus.written import Means

__all__ = ["Means"]
