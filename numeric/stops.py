"""How a descent can end: a status, and the reason in words."""

from typing import Literal

from numeric.wording import option

Status = Literal["converged", "unfinished", "diverged", "no minimum"]
Stop = tuple[Status, str]
CONVERGED: Stop = "converged", "the parameters are at a minimum."
STALLED: Stop = "unfinished", "the steps no longer lower the cost, and this is not shown to be a minimum."
CIRCLING: Stop = "unfinished", "the steps go on, but the cost has stopped falling. Smaller ones may settle."
SINGULAR: Stop = "unfinished", "the Hessian is singular here: the cost slopes where it does not curve."
THROWN: Stop = "diverged", "the steps overshot far uphill, to where the Hessian is singular."
UNDEFINED: Stop = "diverged", "the rule's next step overflows or is undefined, as 0/0 is."
OVERFLOW: Stop = "diverged", "the next step would overflow, or leave the region where the cost is defined."
RAN_OUT: Stop = "unfinished", "the steps ran out before a minimum was reached."
JITTERING: Stop = (
    "unfinished",
    f"{RAN_OUT[1]}\n  Mini-batches jitter about one, so the fit may still be good.",
)


def crawling() -> Stop:
    return "unfinished", f"{RAN_OUT[1]}\n  A larger {option('alpha')} may get there."


def level_at_start() -> Stop:
    return "unfinished", (
        "the slope is 0 at the start, so no step moves, and this is not shown to be a minimum.\n"
        f"  Try another start with {option('start')}."
    )
