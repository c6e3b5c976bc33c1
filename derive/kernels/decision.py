"""How a prediction chooses a class."""

import numpy as np

from derive.formula.spec import Spec, per_problem
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import YHAT, Y
from derive.kernels.code import kernel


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
