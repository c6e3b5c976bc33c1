"""The verdict, with its evidence."""

from dataclasses import dataclass
from typing import Literal

from derive.calculus.closed_form import squares
from derive.calculus.hessian import hessian
from derive.convexity.claims import NO_CLAIM_EXISTS, NO_CLAIM_UNIQUE, claims
from derive.convexity.prover import attempt
from derive.convexity.witness import Witness
from derive.convexity.wording import listed
from derive.formula.spec import Spec, per_problem
from derive.formula.tree import Statement, say


@dataclass(frozen=True)
class Convexity:
    """Is J convex for every data set?"""

    verdict: Literal["convex", "not convex", "unknown"]
    proof: tuple[Statement, ...]
    """The proof; or the witness in words; or the part that could not be decided."""
    witness: Witness | None = None
    unique: tuple[Statement, ...] = NO_CLAIM_UNIQUE
    exists: tuple[Statement, ...] = NO_CLAIM_EXISTS


@per_problem
def convexity(spec: Spec) -> Convexity:
    """Convex with a proof, not convex with a witness, or unknown."""
    tried = attempt(spec)
    if tried.frame:
        shown = squares(spec)
        words = (*hessian(spec), *shown) if shown else tried.words
        needs = ("That is, for every data set on which it is defined: it needs ", *listed(tried.needs), ".")
        proof = (*words, *[say(*needs)] * bool(tried.needs))
        return Convexity("convex", proof, None, *claims(tried.frame, tried.apart))
    from derive.convexity.search import find_witness  # It loads NumPy.

    if witness := find_witness(spec):
        return Convexity("not convex", witness.explanation(), witness)
    return Convexity(
        "unknown", (*tried.words, say("A search found no point where the cost is above a chord."))
    )
