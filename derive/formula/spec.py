"""The parsed problem: which name is what, and that nothing is fitted by accident."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import sympy as sp

from derive.formula import hints, tree
from derive.formula.functions import edition
from derive.formula.losses import LOSSES, TARGETS, Loss, Target
from derive.formula.names import GREEK, fresh, is_input, spelled, split
from derive.formula.parser import FormulaError, parse, tokens
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import YHAT, Node
from numeric.errors import InputError

MAX_PARAMETERS = 100
MAX_SIZE = 20_000

_LETTER = f"(?:{'|'.join(GREEK)}|[A-Za-z])(?:_?[0-9]+)?"


@dataclass(frozen=True)
class Spec:
    """J = (1/m) Σ loss(model, y) + penalty. The trees keep constants by name."""

    model: Node
    loss: Node
    penalty: Node | None
    target: str
    parameters: tuple[str, ...]
    inputs: tuple[str, ...]
    constants: tuple[tuple[str, Node], ...]
    first_index: int = 1
    functions: tuple[tuple[str, int], ...] = field(default_factory=edition, repr=False)
    """The same text is another problem once a function has been defined again."""

    @property
    def domain(self) -> Target:
        return TARGETS[self.target]

    @cached_property
    def order(self) -> tuple[str, ...]:
        """Every name that the author used, in the order that results follow."""
        return (*(name for name, _ in self.constants), *self.parameters, "yhat", *self.inputs, "y")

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
    def m(self) -> sp.Symbol:
        return symbol(tree.name(self.count))

    def valued(self, node: Node) -> Node:
        """With each constant's value in place of its name."""
        return node.replace({tree.name(name): value for name, value in self.constants})

    def meaning(self, node: Node | None) -> sp.Expr:
        """In SymPy, with the model for ŷ and values for constants. No formula means 0."""
        return to_sympy(self.valued(node.replace({YHAT: self.model}))) if node else sp.S.Zero


def constant(name: str, value: object) -> Node:
    node = parse(str(value), f"value of {name}")
    if set(node.names()) - {"pi"} or not _defined(to_sympy(node)):
        raise InputError(f"{name} must be a number, not {str(value)!r}.")
    return node


def _defined(expr: sp.Expr) -> bool:
    if expr is sp.nan or not all(map(_defined, expr.args)):
        return False
    return not expr.is_number or (expr.is_real is not False and bool(abs(sp.N(expr, 5)) < 1e308))


def _written_out(node: Node, model: int = 1) -> int:
    """The size once ŷ is the model and kinks and log(cosh) are cases, which repeat their arguments."""
    copies = {"abs": 4, "relu": 2, "max": 2, "min": 2, "cosh": 4}.get(node.text, 1) if node.args else 1
    return model if node == YHAT else 1 + copies * sum(_written_out(arg, model) for arg in node.args)


def _position(text: str, name: str) -> int:
    return next((token.position for token in tokens(text) if token.text == name), 0)


def _refuse(role: str, text: str, name: str, problem: str, hint: str) -> FormulaError:
    return FormulaError(role, text, _position(text, name), problem, hint)


def _check_model(text: str, names: list[str], parameters: list[str]) -> None:
    inputs = [name for name in names if is_input(name)]
    for name in parameters:
        if name in ("y", "yhat"):
            raise _refuse(
                "model", text, name, f"the model predicts y and cannot use {name}.", "Its input is x."
            )
        glued = re.fullmatch(f"({_LETTER})(x[0-9]*)", spelled(name))
        if glued := glued or (None if inputs else re.fullmatch(f"(x[0-9]*)({_LETTER})", spelled(name))):
            product = hints.for_product(text[: _position(text, name)], glued[1], glued[2])
            hint = f"{product} If it is one parameter, give it another name."
            raise _refuse("model", text, name, f"{name} looks like a product.", hint)
        if re.fullmatch("x_[1-9][0-9]*|X[0-9]*" + "|x0" * ("x1" in inputs), name):
            hint = "Inputs are x, or x1, x2, ... If it is a parameter, give it another name."
            raise _refuse("model", text, name, f"{name} looks like an input.", hint)
    if len(parameters) > 1 and not inputs:
        raise InputError(
            f"the model has no input, so {', '.join(parameters[:6])} would all be fitted.\n"
            "  Call the input x (or x1, x2, ...), and choose its column with --x."
        )
    if not 0 < len(parameters) <= MAX_PARAMETERS:
        raise InputError(
            f"the model has {len(parameters)} parameters; it needs 1 to {MAX_PARAMETERS}, as in w*x + b."
        )


def _named_loss(text: str) -> Loss:
    key = re.sub("[_ ]", "-", text.strip().lower())
    if key not in LOSSES and re.fullmatch("[a-z][a-z0-9-]+", key) and not re.search("y-?hat", key):
        close = hints.misspelt(key, LOSSES)
        raise InputError(
            f"there is no loss called {text.strip()[:40]!r}.{f' Did you mean {close}?' if close else ''}\n"
            f"  Give a formula in yhat and y, or one of: {', '.join(LOSSES)}."
        )
    return LOSSES.get(key, Loss(text))


def specify(
    model: str = "w*x + b",
    loss: str = "squared",
    penalty: str | None = None,
    target: str | None = None,
    constants: Mapping[str, object] | None = None,
    first_index: int = 1,
) -> Spec:
    """Parse and check a problem."""
    if not all(isinstance(text, str) for text in (model, loss, penalty or "", target or "")):
        raise InputError('the model, loss, penalty and target must be text, such as "w*x + b".')
    if not isinstance(constants or {}, Mapping):
        raise InputError('constants must map names to numbers, as in {"lam": 0.1}.')
    if first_index not in (0, 1):
        raise InputError(f"the first index must be 0 or 1, not {first_index!r}.")
    given = [(str(name), str(value)) for name, value in (constants or {}).items()]
    named = _named_loss(loss)
    target = (target or named.target).lower()
    if target not in TARGETS:
        raise InputError(f"there is no target {target!r}. Choose from: {', '.join(TARGETS)}.")
    texts = {"model": model, "loss": named.formula} | ({"penalty": penalty} if penalty else {})
    trees = {role: parse(text, role) for role, text in texts.items()}
    names = {role: [n for n in node.names() if n != "pi"] for role, node in trees.items()}
    used = list(dict.fromkeys(n for found in names.values() for n in found))

    values = {spelled(next(tokens(name)).text): value for name, value in [*named.constants.items(), *given]}
    free = {spelled(n): n for n in used if not is_input(n) and n not in ("y", "yhat")}
    if unused := [name for name in values if name not in free]:
        raise InputError(
            f"the constant {unused[0]} is not a name that the formulas leave open. Check its spelling."
        )
    fixed = {n: constant(n, values[spelled(n)]) for n in free.values() if spelled(n) in values}
    parameters = [n for n in names["model"] if not is_input(n) and n not in fixed]
    _check_model(model, names["model"], parameters)

    if len({split(name) for name in used}) < len(used):
        raise InputError(
            "two names would be printed alike, as w1 and w_1 or β and beta are. Use one spelling."
        )

    inputs = sorted(filter(is_input, used), key=lambda n: int(n[1:] or 0))
    if "x" in inputs and len(inputs) > 1:
        raise InputError(
            f"the formulas use both x and {inputs[1]}. Call one input x, and several x1, x2, ..."
        )
    spec = Spec(
        trees["model"], trees["loss"], trees.get("penalty"), target,
        tuple(parameters), tuple(inputs), tuple(fixed.items()), int(first_index),
    )  # fmt: skip
    for role, allowed in (("loss", [*inputs, "y", "yhat"]), ("penalty", [spec.count])):
        for name in names.get(role, []):
            if name not in (*allowed, *parameters, *fixed):
                hint = f"If it is a constant, give its value: --const {name}=1."
                if name in (*inputs, "y", "yhat"):
                    hint = "A penalty does not see the data; put that term in the loss."
                raise _refuse(role, texts[role], name, f"{name} is not a parameter of the model.", hint)
    if "yhat" not in names["loss"]:
        raise InputError("the loss must use yhat, the prediction, as in (yhat - y)^2.")
    if "e" in parameters and re.search(r"\be\s*(\^|\*\*|²)", penalty or ""):
        raise InputError(
            "e is a parameter, but e^ in the penalty means Euler's number. Rename the parameter."
        )
    for role, node in trees.items():
        if _written_out(node, _written_out(spec.model)) > MAX_SIZE:
            raise InputError(f"written out in full, the {role} has more than {MAX_SIZE:,} symbols.")
        if not _defined(spec.meaning(node)):
            raise InputError(
                f"the {role} is undefined: it divides by 0, or holds a number that is huge or not real."
            )
    return spec


def exact(value: float) -> Fraction:
    """The decimal that a float was typed as: 0.1 is 1/10."""
    return Fraction(repr(float(value)))
