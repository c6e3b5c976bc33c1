"""Finds the z of a generalised linear model in arrays."""

from derive.calculus.textbook import textbook
from derive.formula.spec import Spec, per_problem
from derive.formula.tree import Node


@per_problem
def linear_layer(spec: Spec) -> Node | None:
    """The one quantity that is linear in the parameters and through which alone the loss sees them.

    >>> from derive.formula.spec import specify
    >>> linear_layer(specify("softmax(W @ x + b)")).text, linear_layer(specify("v @ tanh(W @ x)"))
    ('z', None)
    """
    program = textbook(spec)
    degrees = program.degrees(spec.parameters) | {spec.leaf(name): 1 for name in spec.parameters}
    seen = {
        leaf
        for name, formula in program.definitions.items()
        if degrees[name] > 1 or name == program.output
        for leaf in formula.leaves()
        if degrees.get(leaf) == 1
    }
    if len(seen) != 1:
        return None
    (z,) = seen
    return z if z in program.definitions and z.op == "data" and len(z.axes) < 2 else None
