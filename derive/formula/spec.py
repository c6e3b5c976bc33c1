"""The parsed problem, which everything else is worked out from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, wraps
from typing import Any, TypeVar

import sympy as sp

from derive.formula import tree
from derive.formula.definedness import is_defined, require_defined
from derive.formula.functions import FUNCTIONS
from derive.formula.lexer import name_in
from derive.formula.likelihoods import likelihood_name, named_likelihood
from derive.formula.logarithms import Likelihood, Splitter, from_density
from derive.formula.losses import TARGETS, Loss, Target, loss_called, named_loss
from derive.formula.names import alike, fresh, spelled, split
from derive.formula.parser import parse
from derive.formula.program import Program
from derive.formula.reading import check_loss_and_penalty, checked_names, names_in, read
from derive.formula.sizes import Arrays, with_shapes
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import Node
from numeric.errors import InputError
from numeric.wording import option

MAX_SIZE = 20_000

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Spec:
    """J = (1/m) Σ loss(model, y) + penalty. The trees keep constants by name."""

    model: Program
    """The author's definitions. The last is ŷ."""
    loss: Node
    penalty: Node | None
    target: str
    parameters: tuple[str, ...]
    inputs: tuple[str, ...]
    constants: tuple[tuple[str, Node], ...]
    first_index: int = 1
    arrays: Arrays | None = None
    """None if every name is a scalar."""
    unvalued: tuple[str, ...] = ()
    """Constants that have no value. Each stands for any positive number, so nothing can be computed."""
    origin: "Spec | None" = None
    """The problem in arrays that this one writes out, if it does."""
    predicted: str | None = None
    """The name on the model's left side, such as v in v(S) = …, if it has one."""
    likelihood: Likelihood | None = None
    """If the loss was derived from one. It is then −log p, less the terms that hold no parameter."""
    outside: tuple[str, ...] = ()
    """The last of the parameters: scalars that only the loss uses, such as the size of the noise."""
    results: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)
    """What has been worked out for this problem: see `per_problem`."""

    is_plain = False
    """Whether it is a function with no data: see `plain`."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"results": {}}  # Generated functions cannot be pickled, but can be made again.

    @property
    def domain(self) -> Target:
        return TARGETS[self.target]

    def require_values(self) -> None:
        """Numbers need them, though formulas do not."""
        if self.unvalued:
            name = self.unvalued[0]
            raise InputError(f"{name} has no value. Give it one, as in {option('constants', {name: 1})}.")

    @property
    def x(self) -> Node:
        """The input that is a vector, under whatever name. If there is none, the scalar x."""
        return self.leaf((self.arrays and self.arrays.vector) or "x")

    def leaf(self, name: str) -> Node:
        """A name as the trees hold it, with its axes."""
        if self.arrays and name in self.arrays.leaves:
            return self.arrays.leaves[name]
        is_data = name in (*self.inputs, "y") or tree.data(name) in self.model.definitions
        return tree.data(name) if is_data else tree.name(name)

    @cached_property
    def order(self) -> tuple[str, ...]:
        """Every name that the author used, in the order that results follow."""
        defined = (name.text for name in self.model.definitions)
        constants = (name for name, _ in self.constants)
        return (*constants, *self.unvalued, *self.parameters, *defined, *self.inputs, "y")

    def fresh(self, choices: str) -> str:
        """A letter for a result to introduce, which the author has not used, even with a subscript."""
        taken = {spelled(split(name)[0]) for name in self.order}
        return fresh(choices, taken)

    @cached_property
    def count(self) -> str:
        """The name of the number of examples: m, unless the author has taken it."""
        return fresh("m n N M", self.order)

    @cached_property
    def cost_name(self) -> str:
        """J, unless the author has taken it."""
        return self.fresh("J C E")

    @cached_property
    def symbols(self) -> tuple[sp.Symbol, ...]:
        return tuple(symbol(tree.name(name)) for name in self.parameters)

    @cached_property
    def columns(self) -> tuple[sp.Symbol, ...]:
        """The symbols of the inputs, then of y."""
        return tuple(symbol(tree.data(name)) for name in (*self.inputs, "y"))

    @cached_property
    def variables(self) -> tuple[Node, ...]:
        """All that the cost on one example depends on: the inputs, y, m, then the parameters."""
        return (*map(tree.data, (*self.inputs, "y")), *map(tree.name, (self.count, *self.parameters)))

    @cached_property
    def m(self) -> sp.Symbol:
        return symbol(tree.name(self.count))

    @cached_property
    def values(self) -> dict[sp.Symbol, sp.Expr]:
        """The constants in SymPy."""
        return {symbol(tree.name(name)): to_sympy(value) for name, value in self.constants}

    def valued(self, node: Node) -> Node:
        """With each constant's value in place of its name."""
        return node.substitute({tree.name(name): value for name, value in self.constants})

    def written_out(self, node: Node, program: Program | None = None) -> Node:
        """With values for the constants, and formulas for the names that `program`, or the model, defines."""
        program = program or self.model
        require_short(program.size(node))
        return self.valued(program.written_out(node))

    def meaning(self, node: Node | None, program: Program | None = None) -> sp.Expr:
        """The same in SymPy. No formula means 0."""
        if node is None:
            return sp.S.Zero
        whole = self.written_out(node, program)
        require_short(_size_in_cases(whole))
        return to_sympy(whole)


class TooLong(InputError):
    """Names that are used twice can double a formula's length with each line."""


def require_short(size: int, what: str = "this") -> None:
    if size > MAX_SIZE:
        raise TooLong(f"written out in full, {what} would have more than {MAX_SIZE:,} symbols.")


def _size_in_cases(node: Node) -> int:
    """In SymPy a kink is a choice between cases, and so repeats its arguments."""
    copies = FUNCTIONS[node.text].copies if node.op == "call" and node.text in FUNCTIONS else 1
    return 1 + copies * sum(map(_size_in_cases, node.args))


def per_problem(work: Callable[[Spec], T]) -> Callable[[Spec], T]:
    """Keeps the result with the problem, so that it is worked out once and goes when the problem does."""

    @wraps(work)
    def remembered(spec: Spec) -> T:
        if work not in spec.results:
            spec.results[work] = work(spec)
        return spec.results[work]

    return remembered


def constant(name: str, value: object) -> Node:
    node = parse(str(value), f"value of {name}")
    if set(node.names()) - {"pi"} or not is_defined(to_sympy(node)):
        raise InputError(f"{name} must be a number, not {str(value)!r}.")
    return node


def require_defined_everywhere(spec: Spec) -> None:
    formulas: list[tuple[str, Node | None, Node]]
    formulas = [
        ("cost" if spec.is_plain else "model", name, formula)
        for name, formula in spec.model.definitions.items()
    ]
    for role, formula in (("loss", spec.loss), ("penalty", spec.penalty or tree.ZERO)):
        require_short(_size_in_cases(formula), f"the {role}")  # Only the model's parts are given names.
        formulas.append((role, None, formula))
    require_defined((role, name, spec.valued(formula)) for role, name, formula in formulas)


def _loss_or_likelihood(model: str, loss: str | None, likelihood: str | None, given: Sequence[str]) -> Loss:
    if likelihood is None:
        return named_loss("squared" if loss is None else loss)
    if loss is not None:
        raise InputError(
            f"give {option('loss')} or {option('likelihood')}, not both: a likelihood gives the loss."
        )
    return named_likelihood(likelihood, names_in(model), given)


def _from_likelihood(spec: Spec, name: str | None, defaults: Sequence[str], has_target: bool) -> Spec:
    """`spec` has p(y | ŷ) where its loss should be."""
    is_unsigned = spec.domain.assumption in ("nonnegative", "positive")
    positive = (*spec.unvalued, "y") if is_unsigned else spec.unvalued
    values = {tree.name(constant): value for constant, value in spec.constants}
    found = from_density(spec.loss, Splitter(spec.model, spec.parameters, positive, values))
    spec = replace(spec, loss=found.loss, likelihood=replace(found, name=name, defaults=tuple(defaults)))
    if has_target:
        return spec
    require_short(_size_in_cases(spec.loss), "the loss")
    known = loss_called(spec.loss)  # Bernoulli's formula is a probability only if y is 0 or 1.
    return replace(spec, target=known[1].target) if known else spec


def specify(
    model: str = "w*x + b",
    loss: str | None = None,
    penalty: str | None = None,
    target: str | None = None,
    constants: Mapping[str, object] | None = None,
    first_index: int = 1,
    sizes: Mapping[str, int] | None = None,
    inputs: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    likelihood: str | None = None,
    parameters: Sequence[str] | None = None,
) -> Spec:
    """Parse and check a problem. `inputs` names the inputs, and `columns` has the data's names."""
    optional = (text for text in (loss, likelihood) if text is not None)
    if not all(isinstance(text, str) for text in (model, *optional, penalty or "", target or "")):
        raise InputError('the model, loss, likelihood, penalty and target must be text, such as "w*x + b".')
    if not isinstance(constants or {}, Mapping):
        raise InputError('constants must map names to numbers, as in {"lam": 0.1}.')
    if first_index not in (0, 1):
        raise InputError(f"the first index must be 0 or 1, not {first_index!r}.")
    outside = checked_names(parameters, "parameters")
    stated = {str(name): value for name, value in (constants or {}).items()}
    mentioned = [name_in(name) for name in (*stated, *outside, *checked_names(inputs, "inputs"))]
    named = _loss_or_likelihood(model, loss, likelihood, mentioned)
    target = target and target.lower()
    if target and target not in TARGETS:
        raise InputError(f"there is no target {target!r}. Choose from: {', '.join(TARGETS)}.")
    texts = {"model": model, "loss": named.formula} | ({"penalty": penalty} if penalty else {})
    defaults = {n: value for n, value in named.constants.items() if not any(alike(n, m) for m in mentioned)}
    given = defaults | stated
    reading = read(texts, given, inputs, columns, outside, likelihood is not None)
    program, others, arrays = with_shapes(reading, sizes)
    if program.output.axes and named.on_vectors and target in (None, named.on_vectors.target):
        named = named.on_vectors
        reading = read(texts | {"loss": named.formula}, given, inputs, columns, outside)
        program, others, arrays = with_shapes(reading, sizes)
    has_target = bool(target)
    target = target or named.target
    if target == "class" and not program.output.axes:
        raise InputError(
            "a class needs a prediction with an entry for each class, as softmax(W @ x + b) has.\n"
            f"  For two classes and one output, use {option('target', 'binary')}."
        )
    vector = arrays.vector if arrays else None
    spec = Spec(
        model=program,
        loss=others["loss"],
        penalty=others.get("penalty"),
        target=target,
        parameters=tuple(reading.parameters),
        inputs=tuple(sorted(reading.inputs, key=lambda name: name != vector)),
        constants=tuple(
            (n, constant(n, value)) for n, value in reading.constants.items() if value is not None
        ),
        first_index=int(first_index),
        arrays=arrays,
        unvalued=tuple(name for name, value in reading.constants.items() if value is None),
        predicted=reading.predicted,
        outside=tuple(name for name in reading.parameters if name not in reading.sources["model"].names),
    )
    check_loss_and_penalty(reading, spec.count)
    if likelihood is not None:
        name = likelihood_name(likelihood)
        spec = _from_likelihood(spec, name, list(defaults), has_target or name is not None)
    require_defined_everywhere(spec)
    return spec


def exact(value: float) -> Fraction:
    """The decimal that a float was typed as: 0.1 is 1/10."""
    return Fraction(repr(float(value)))
