"""A plain function with no data, such as 0.1*x1^2 + 2*x2^2.

To the solvers and the prover it is a model with no inputs, whose loss is the prediction, on one example.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from derive.formula import tree
from derive.formula.equations import lines
from derive.formula.names import standard
from derive.formula.parser import Vocabulary, read_program, shows_arrays
from derive.formula.reading import MAX_PARAMETERS, as_typed, require_distinct
from derive.formula.source import Source
from derive.formula.spec import Spec, constant, require_defined_everywhere
from derive.formula.tree import YHAT, Node
from numeric.errors import InputError
from numeric.wording import option


@dataclass(frozen=True, eq=False)
class Plain(Spec):
    """Its `parameters` are the variables. They may be called x and y."""

    is_plain = True

    def leaf(self, name: str) -> Node:
        return tree.name(name) if name in self.parameters else super().leaf(name)

    @cached_property
    def cost_name(self) -> str:
        return self.predicted or self.fresh("J C E")


def plain(cost: str, constants: Mapping[str, object] | None = None) -> Plain:
    """
    >>> spec = plain("f(x, y) = x^2 + k*xy", {"k": 3})
    >>> spec.cost_name, spec.parameters
    ('f', ('x', 'y'))
    """
    if not isinstance(cost, str) or not isinstance(constants or {}, Mapping):
        raise InputError('the cost must be text, such as "k*x^2", with constants as in {"k": 3}.')
    source = Source("cost", cost)
    found = lines(source)
    if shows_arrays(found):
        raise source.error(0, "a plain function takes scalars.", "Write out the entries: x1, x2, ...")
    fixed = {as_typed(str(name), [source]): value for name, value in (constants or {}).items()}
    left = [name.text for name in found[-1].names]
    # As an input, y ends a product, so that xy is x*y. Here X is not x.
    known = Vocabulary(() if "y" in left else ("y",), [*fixed, "X"])
    program = read_program(source, found, known)

    defined = [name.text for name in program.definitions]
    used = [name for name in source.names if name not in (*defined[:-1], "pi")]
    listed = [standard(token.text) for token in found[-1].arguments]
    variables = [name for name in dict.fromkeys([*listed, *used]) if name in used and name not in fixed]
    for name in (*left, "yhat"):
        if name in used:
            raise source.at_name(name, f"{name} is the function's value, so it cannot be a variable.")
    for name in fixed:
        if name not in used:
            raise InputError(f"the constant {name} is not a name that the cost leaves open.")
    if not 0 < len(variables) <= MAX_PARAMETERS:
        raise InputError(f"the cost has {len(variables)} variables; it needs 1 to {MAX_PARAMETERS}.")
    require_distinct([*used, *defined[:-1]])

    names = {tree.data(name): tree.name(name) for name in used}
    spec = Plain(
        model=program.renamed(names | {program.output: YHAT}),
        loss=YHAT,
        penalty=None,
        target="real",
        parameters=tuple(variables),
        inputs=(),
        constants=tuple((name, constant(name, fixed[name])) for name in fixed if fixed[name] is not None),
        unvalued=tuple(name for name in fixed if fixed[name] is None),
        predicted=next((name for name in left if name not in ("y", "yhat")), None),
    )
    require_defined_everywhere(spec)
    return spec


def refuse_others(given: Mapping[str, object]) -> None:
    """Of the options that belong to a model or its data."""
    for name, value in given.items():
        if value is not None and not (isinstance(value, list | tuple | dict) and not value):
            other = "a model" if name == "model" else option(name)
            raise InputError(
                f"{option('cost')} is a whole cost with no data, so {other} does not go with it."
            )
