"""The verdict, with its evidence."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from derive.calculus.naming import is_quadratic
from derive.calculus.squares import Nonnegative
from derive.convexity.array_claims import ArrayClaims
from derive.convexity.claims import NO_CLAIM_EXISTS, NO_CLAIM_UNIQUE, Claims, claims
from derive.convexity.plain_claims import PlainClaims
from derive.convexity.prover import attempt
from derive.convexity.weights import nonnegative_squares
from derive.convexity.witness import Witness
from derive.convexity.wording import listed
from derive.formula.spec import Spec, per_problem
from derive.formula.tree import Statement, say
from derive.render import document
from derive.render.shown import Shown


@dataclass(frozen=True, repr=False)
class Convexity(Shown):
    """A `verdict` with its `proof` or `witness`, and the claims `unique` and `exists`."""

    spec: Spec = field(compare=False)
    verdict: Literal["convex", "not convex", "unknown"]
    argument: tuple[Statement, ...]
    """What the prover or the search has to say."""
    witness: Witness | None = None
    unique: tuple[Statement, ...] = NO_CLAIM_UNIQUE
    exists: tuple[Statement, ...] = NO_CLAIM_EXISTS
    squares: Nonnegative | None = None
    """The textbook's proof for a quadratic cost. It takes the place of the prover's."""

    @cached_property
    def proof(self) -> tuple[Statement, ...]:
        """The proof; or the witness in words; or the part that could not be decided."""
        return tuple(document.proof(self))

    def items(self) -> Iterator[document.Item]:
        return document.verdict(self)


def where_defined(spec: Spec) -> list[Statement]:
    """What ends a proof, if the cost is undefined for some inputs."""
    needs = attempt(spec).needs
    if not needs:
        return []
    return [say("That is, for every data set on which it is defined: it needs ", *listed(needs), ".")]


@per_problem
def convexity(spec: Spec) -> Convexity:
    """Convex with a proof, not convex with a witness, or unknown."""
    tried = attempt(spec)
    if tried.frame:
        as_squares = nonnegative_squares(spec) if is_quadratic(spec) else None
        argument = [] if as_squares else list(tried.words)
        argument += where_defined(spec)
        kind = PlainClaims if spec.is_plain else Claims
        unique, exists = claims(tried.frame, tried.apart, ArrayClaims if spec.arrays else kind)
        return Convexity(spec, "convex", tuple(argument), unique=unique, exists=exists, squares=as_squares)
    from derive.convexity.array_witness import find_array_witness  # These load NumPy.
    from derive.convexity.search import find_witness

    witness = find_array_witness(spec) if spec.arrays else find_witness(spec)
    if witness:
        return Convexity(spec, "not convex", witness.explanation(), witness)
    searched = say("A search found no point where the cost is above a chord.")
    return Convexity(spec, "unknown", (*tried.words, searched))
