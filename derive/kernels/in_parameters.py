"""A scalar problem's derivatives on one example, in the parameters themselves, for printed code."""

from collections.abc import Sequence

import sympy as sp

from derive.calculus.derivation import loss_slopes, penalty_slopes
from derive.calculus.differentiation import Backward
from derive.calculus.naming import Index, structure
from derive.formula.spec import Spec
from derive.formula.symbolic import symbol
from derive.kernels.lowering import Lowering
from derive.kernels.routine import Routine, safely


class InParameters:
    """A program in some indices, and its derivatives, as routines in the parameters."""

    def __init__(self, spec: Spec, slopes: Backward, indices: Sequence[Index], lowering: Lowering) -> None:
        self.slopes, self.lowering = slopes, lowering
        self.features = sp.Matrix(
            len(indices),
            len(spec.symbols),
            lambda j, k: safely(indices[j].features.get(spec.symbols[k], sp.S.Zero)),
        )
        linear = zip(indices, self.features * sp.Matrix(spec.symbols), strict=True)
        self.definitions = {index.symbol: value for index, value in linear if index.symbol != value}

    def value(self) -> Routine:
        routine = self.lowering.routine(self.slopes.program, [self.slopes.program.output])
        return Routine({**self.definitions, **routine.steps}, routine.results)

    def gradient(self) -> Routine:
        routine = self.lowering.routine(self.slopes.derivative, self.slopes.outputs)
        gradient = self.features.T * sp.Matrix(routine.results)
        return Routine({**self.definitions, **routine.steps}, list(gradient))

    def hessian(self) -> Routine:
        """The upper triangle by rows. Row j is Hd, for the step d that parameter j gives the indices."""
        routine = self.lowering.second(self.slopes)
        steps, entries = dict(self.definitions), []
        for j in range(self.features.cols):
            names = dict(zip(map(symbol, self.slopes.direction), self.features[:, j], strict=True))
            names |= {name: sp.Dummy() for name in routine.steps}
            steps |= {names[name]: step.xreplace(names) for name, step in routine.steps.items()}
            entries += (self.features.T * sp.Matrix(routine.results).xreplace(names))[j:]
        return Routine(steps, entries)


def loss_and_penalty(spec: Spec) -> tuple[InParameters, InParameters]:
    own = [Index.of_parameter(p) for p in spec.symbols]
    return (
        InParameters(spec, loss_slopes(spec), structure(spec).indices, Lowering(spec)),
        InParameters(spec, penalty_slopes(spec), own, Lowering(spec, of_penalty=True)),
    )
