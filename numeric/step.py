"""Gradient descent for code that has no update rule at hand: a chosen step, or a figure's frame."""

from typing import Any


def gradient_step(theta: Any, alpha: Any, gradient: Any) -> Any:
    """θ − α∇J, with every parameter updated from the same old θ.

    >>> gradient_step(1.0, 0.25, 2.0)
    0.5
    """
    return theta - alpha * gradient


def alpha_limit(eigenvalue: Any) -> Any:
    """2/λ. Along an eigenvector of a quadratic cost's Hessian, a smaller α gets closer with each step."""
    return 2 / eigenvalue
