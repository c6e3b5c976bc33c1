"""One formula in: a checked derivation, a convexity proof, a fast descent and a site out."""

from typing import TYPE_CHECKING, Any

from numeric.errors import InputError

if TYPE_CHECKING:
    from derive.problem import Problem

__all__ = ["InputError", "Problem"]


def __getattr__(name: str) -> Any:
    """SymPy is loaded on first use, so that `derive --help` does without it."""
    if name != "Problem":
        raise AttributeError(f"module 'derive' has no attribute {name!r}")
    from derive.problem import Problem

    return Problem
