"""Examples that are held out, and the cost on them."""

from dataclasses import replace

from derive.formula.spec import Spec, per_problem
from derive.kernels.batched import Batched
from derive.kernels.bind import bind
from derive.kernels.summed import Summed
from numeric.data import Data
from numeric.holdout import held_out


@per_problem
def _without_penalty(spec: Spec) -> Spec:
    return replace(spec, penalty=None) if spec.penalty else spec


def mean_loss(spec: Spec, data: Data) -> Summed | Batched:
    """A penalty only steers the fit, so a test leaves it out."""
    return bind(_without_penalty(spec), data)


def training(spec: Spec, data: Data, share: float | None, seed: int) -> Data:
    """The examples to fit. A bad one among the others is refused now, and not when the test is read."""
    data = held_out(data, share, seed, by_class=bool(spec.domain.values) or spec.target == "class")
    if share and data.test:
        mean_loss(spec, data.test)
    return data
