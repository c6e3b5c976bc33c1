"""Is the cost a bowl? Proofs, witnesses, and conditions for a unique minimum."""

from derive.convexity.prover import proved_convex
from derive.convexity.verdict import Convexity, convexity
from derive.convexity.witness import Witness

__all__ = ["Convexity", "Witness", "convexity", "proved_convex"]
