"""A program in SymPy, ready to print as code, and the check on each rewrite of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

import sympy as sp

from derive.calculus.sampling import Sampler
from derive.kernels import stable
from numeric.errors import CheckError

_DIGITS = 15
"""A rewrite may be off by less than a float can show."""


@dataclass(frozen=True)
class Routine:
    """Assignments, each of which may use those before it, and the results."""

    steps: Mapping[sp.Symbol, sp.Expr]
    results: Sequence[sp.Expr]

    def map(self, change: Callable[[sp.Expr], sp.Expr]) -> "Routine":
        return Routine({name: change(e) for name, e in self.steps.items()}, [change(e) for e in self.results])

    def has(self, *parts: object) -> bool:
        return any(e.has(*parts) for e in (*self.steps.values(), *self.results))

    def pruned(self) -> "Routine":
        """Without the steps that no result needs."""
        needed = set().union(*(e.free_symbols for e in self.results))
        for name, e in reversed(list(self.steps.items())):
            if name in needed:
                needed |= e.free_symbols
        return Routine({name: e for name, e in self.steps.items() if name in needed}, self.results)

    def shared(self, inputs: Sequence[sp.Symbol]) -> "Routine":
        """With a step for each part that is used twice. Inputs become a0, a1, … and steps t0, t1, …

        So no name of the author's reaches the generated code.
        """
        names = {s: sp.Symbol(f"a{k}") for k, s in enumerate(inputs)}
        fresh = sp.numbered_symbols("t")
        names |= {s: next(fresh) for s in self.steps}
        common, reduced = sp.cse([e.xreplace(names) for e in (*self.steps.values(), *self.results)], fresh)
        steps = dict(common) | {names[s]: e for s, e in zip(self.steps, reduced, strict=False)}
        needs = {s: sorted(e.free_symbols & steps.keys(), key=str) for s, e in steps.items()}
        return Routine(
            {s: steps[s] for s in TopologicalSorter(needs).static_order()}, reduced[len(self.steps) :]
        )


def checked(before: sp.Expr, after: sp.Expr) -> sp.Expr:
    """`after`, once it is found to equal `before`. If no point can be found to compare them at, `before`."""
    if after == before:
        return after
    agree = Sampler({}).agree(before, after, _DIGITS)
    if agree is False:
        raise CheckError(f"the rewrite for stability is wrong: {before} is not {after}")
    return after if agree else before


def safely(expr: sp.Expr) -> sp.Expr:
    """A formula that needs no program, such as a feature, in its stable form."""
    return checked(expr, stable.stable(expr))
