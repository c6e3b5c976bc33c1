"""The results that `Problem` returns, in one place."""

from derive.check.result import Check
from derive.convexity import Convexity
from derive.fitting.result import Fit, Run

__all__ = ["Check", "Convexity", "Fit", "Run"]
