"""What a prediction stands for: a choice of class, or an estimate of y."""

import numpy as np

from derive.formula import tree
from derive.formula.spec import Spec, per_problem
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import YHAT, Y
from derive.kernels.code import kernel
from derive.kernels.layouts import roles_of
from derive.kernels.shape import one_entry

_TARGETS = np.array([[0.3], [0.7]])
"""Fit to be a count's mean, a probability or any real number."""
_MISSES = np.array([0, -0.01, 0.01])


@per_problem
def threshold(spec: Spec) -> float | None:
    """None unless y is a class. For one output: ½ if the loss takes it for a probability, and 0 for a score.

    >>> from derive.formula.spec import specify
    >>> [threshold(specify("w*x", loss, target="binary")) for loss in ("squared", "softplus(yhat) - y*yhat")]
    [0.5, 0.0]
    """
    if spec.leaf("y").axes:
        return 0.0 if spec.target == "class" else None
    if not spec.domain.values:
        return None
    loss, middle = spec.valued(spec.loss), sum(spec.domain.values) / 2
    if set(loss.leaves()) - {YHAT, Y}:
        return middle
    with np.errstate(all="ignore"):
        (losses,) = kernel([symbol(YHAT), symbol(Y)], [to_sympy(loss)])(
            np.zeros(2), np.array(spec.domain.values)
        )
    return 0.0 if np.isfinite(losses).all() and np.ptp(losses) == 0 else middle


@per_problem
def estimates_y(spec: Spec) -> bool:
    """Whether an example's loss is least where ŷ is y. Only then is y − ŷ an error.

    >>> from derive.formula.spec import specify
    >>> [estimates_y(specify("w*x", loss)) for loss in ("poisson", "exp(yhat) - y*yhat", "hinge")]
    [True, False, False]
    """
    loss = one_entry(spec.valued(spec.loss))
    if roles_of(spec).reconstructs:
        loss = loss.substitute({one_entry(spec.x): Y})
    others = set(loss.leaves()) - {YHAT, Y}
    loss = loss.substitute(dict.fromkeys(others, tree.TWO))  # Such as a weight, or σ.
    with np.errstate(all="ignore"):
        (losses,) = kernel([symbol(YHAT), symbol(Y)], [to_sympy(loss)])(_TARGETS + _MISSES, _TARGETS)
    losses = np.broadcast_to(losses, (len(_TARGETS), len(_MISSES)))
    return bool((losses[:, :1] < losses[:, 1:]).all())
