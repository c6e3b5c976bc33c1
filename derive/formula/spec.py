"""The parsed problem: which name is what, and that nothing is fitted by accident."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, wraps
from typing import Any, TypeVar

import sympy as sp

from derive.formula import hints, tree
from derive.formula.arrays import is_array_operation, shape
from derive.formula.functions import FUNCTIONS
from derive.formula.inference import Typed, has_arrays, infer
from derive.formula.losses import LOSSES, TARGETS, Loss, Target
from derive.formula.names import GREEK, fresh, is_input, spelled, split
from derive.formula.parser import parse, read_formula, read_program, tokens
from derive.formula.program import Program
from derive.formula.sizes import Arrays, checked_sizes
from derive.formula.source import FormulaError, Source
from derive.formula.special import Select
from derive.formula.symbolic import combine, symbol, to_sympy
from derive.formula.tree import YHAT, Node
from numeric.errors import InputError
from numeric.wording import option

MAX_PARAMETERS = 100
MAX_SIZE = 20_000

T = TypeVar("T")

_LETTER = f"(?:{'|'.join(GREEK)}|[A-Za-z])(?:_?[0-9]+)?"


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
    results: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)
    """What has been worked out for this problem: see `per_problem`."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"results": {}}  # Generated functions cannot be pickled, but can be made again.

    @property
    def domain(self) -> Target:
        return TARGETS[self.target]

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
    if set(node.names()) - {"pi"} or not _defined(to_sympy(node)):
        raise InputError(f"{name} must be a number, not {str(value)!r}.")
    return node


def _defined(expr: sp.Expr) -> bool:
    if expr is sp.nan or not all(map(_defined, expr.args)):
        return False
    return not expr.is_number or (expr.is_real is not False and bool(abs(sp.N(expr, 5)) < 1e308))


def _with_kinks_closed(node: Node) -> sp.Expr:
    """In SymPy, with a symbol for each kink whose argument is defined: nested kinks would double its size."""
    if is_array_operation(node):
        parts = [_with_kinks_closed(arg) for arg in node.args]
        return sp.Symbol(f"array {hash(node)}", real=True) if all(map(_defined, parts)) else sp.nan
    expr = combine(node, [_with_kinks_closed(arg) for arg in node.args])
    if node.op == "call" and isinstance(expr, Select) and _defined(expr):
        return sp.Symbol(f"kink {hash(expr)}", real=True)
    return expr


def _require_defined(spec: Spec) -> None:
    """Refuses a formula that SymPy's own arithmetic shows to be undefined, such as 1/(w − w)."""
    roles: list[tuple[str, Node | None, Node]]
    roles = [("model", name, formula) for name, formula in spec.model.definitions.items()]
    roles += [("loss", None, spec.loss), ("penalty", None, spec.penalty or tree.ZERO)]
    numbers: dict[sp.Symbol, sp.Expr] = {}
    for role, name, formula in roles:
        expr = _with_kinks_closed(spec.valued(formula)).xreplace(numbers)
        if not _defined(expr):
            raise InputError(
                f"the {role} is undefined: it divides by 0, or holds a number that is huge or not real."
            )
        if name and expr.is_number:
            numbers[symbol(name)] = expr


def _position(text: str, name: str) -> int:
    return next((token.position for token in tokens(text) if token.text == name), 0)


def _refuse(role: str, text: str, name: str, problem: str, hint: str) -> FormulaError:
    return FormulaError(role, text, _position(text, name), problem, hint)


def _check_model(text: str, names: list[str], parameters: list[str], named: Sequence[str]) -> None:
    inputs = [name for name in names if is_input(name) or name in named]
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
        counted_from_zero = name == "x0" and "x1" in inputs
        if counted_from_zero or re.fullmatch("x_[1-9][0-9]*|X[0-9]*", name):
            hint = "Inputs are x, or x1, x2, ... If it is a parameter, give it another name."
            raise _refuse("model", text, name, f"{name} looks like an input.", hint)
    if len(parameters) > 1 and not inputs:
        raise InputError(
            f"the model has no input, so {', '.join(parameters[:6])} would all be fitted.\n"
            f"  Call the input x (or x1, x2, ...), and choose its column with {option('x')}."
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
    sizes: Mapping[str, int] | None = None,
    inputs: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
) -> Spec:
    """Parse and check a problem. `inputs` names the inputs, and `columns` has the data's names."""
    if not all(isinstance(text, str) for text in (model, loss, penalty or "", target or "")):
        raise InputError('the model, loss, penalty and target must be text, such as "w*x + b".')
    if not isinstance(constants or {}, Mapping):
        raise InputError('constants must map names to numbers, as in {"lam": 0.1}.')
    if first_index not in (0, 1):
        raise InputError(f"the first index must be 0 or 1, not {first_index!r}.")
    given = [(str(name), value) for name, value in (constants or {}).items()]
    named = _named_loss(loss)
    target = target and target.lower()
    if target and target not in TARGETS:
        raise InputError(f"there is no target {target!r}. Choose from: {', '.join(TARGETS)}.")
    texts = {"model": model, "loss": named.formula} | ({"penalty": penalty} if penalty else {})
    sources = {role: Source(role, text) for role, text in texts.items()}
    program = read_program(sources["model"])
    defined = {name.text: name for name in program.definitions}
    predicted = None if program.output == YHAT else program.output.text
    defined[program.output.text] = YHAT  # The loss may call it by the author's name too.
    program = program.renamed({program.output: YHAT})
    trees = {role: read_formula(sources[role], defined) for role in texts if role != "model"}
    names = {"model": [n for formula in program.definitions.values() for n in formula.names()]}
    names |= {role: node.names() for role, node in trees.items()}
    own = [name.text for name in program.definitions if name != YHAT]
    names = {role: [n for n in dict.fromkeys(found) if n != "pi"] for role, found in names.items()}
    used = list(dict.fromkeys(n for found in names.values() for n in found))

    values = {spelled(next(tokens(name)).text): value for name, value in [*named.constants.items(), *given]}
    known = [n for n in columns or () if n in used and n not in ("y", "yhat", *own, *values)]
    chosen = list(inputs or ())
    if not chosen and not any(map(is_input, names["model"])):
        chosen = [n for n in names["model"] if n in known]
    chosen += [n for n in names["loss"] if n in known and n not in (*names["model"], *chosen, "m")]
    as_data = {tree.name(n): tree.data(n) for n in chosen}
    program = program.renamed(as_data)
    trees = {role: node.substitute(as_data) for role, node in trees.items()}
    free = {spelled(n): n for n in used if not is_input(n) and n not in ("y", "yhat", *own, *chosen)}
    if unused := [name for name in values if name not in free]:
        raise InputError(
            f"the constant {unused[0]} is not a name that the formulas leave open. Check its spelling."
        )
    fixed = {n: values[spelled(n)] for n in free.values() if spelled(n) in values}
    valued = {n: constant(n, value) for n, value in fixed.items() if value is not None}
    unvalued = tuple(n for n in fixed if n not in valued)
    parameters = [n for n in names["model"] if not is_input(n) and n not in (*fixed, *own, *chosen)]
    _check_model(model, names["model"], parameters, chosen)

    if len({split(name) for name in used}) < len(used):
        raise InputError(
            "two names would be printed alike, as w1 and w_1 or β and beta are. Use one spelling."
        )

    inputs = sorted(filter(is_input, used), key=lambda n: int(n[1:] or 0))
    if "x" in inputs and len(inputs) > 1:
        raise InputError(
            f"the formulas use both x and {inputs[1]}. Call one input x, and several x1, x2, ..."
        )
    inputs += [n for n in chosen if n not in inputs]
    arrays = None
    if any(map(has_arrays, (program, *(Program({YHAT: node}) for node in trees.values())))):
        stems = {spelled(split(name)[0]) for name in used}
        letters = fresh("n d p", {*stems, fresh("m n N M", used)}), fresh("K C Q", stems)
        vector = "x" if "x" in inputs and has_arrays(program) else None
        typed = Typed(program, trees, sources, parameters, vector, letters)
        shaped = infer(typed, {})
        if shaped.model.output.axes and named.on_vectors and target in (None, named.on_vectors.target):
            named = named.on_vectors
            sources["loss"] = Source("loss", named.formula)
            trees["loss"] = read_formula(sources["loss"], defined)
        given_sizes = checked_sizes(sizes or {}, shaped, defined)
        shaped = infer(typed, given_sizes)
        program, trees = shaped.model, shaped.others
        if shape(trees["loss"]):
            trees["loss"] = tree.call("sum", trees["loss"])
        if shaped.outputs:
            arrays = Arrays(typed, given_sizes, shaped.leaves, shaped.outputs)
    if sizes and not arrays:
        raise InputError(f"{option('sizes')} is for a model with vectors or matrices, and this has none.")
    target = target or named.target
    if target == "class" and not program.output.axes:
        raise InputError(
            "a class needs a prediction with an entry for each class, as softmax(W @ x + b) has.\n"
            f"  For two classes and one output, use {option('target', 'binary')}."
        )
    spec = Spec(
        program, trees["loss"], trees.get("penalty"), target,
        tuple(parameters), tuple(inputs), tuple(valued.items()), int(first_index), arrays, unvalued,
        predicted=predicted,
    )  # fmt: skip
    for role, allowed in (("loss", [*inputs, *own, "y", "yhat"]), ("penalty", [spec.count])):
        for name in names.get(role, []):
            if name not in (*allowed, *parameters, *fixed):
                hint = f"If it is a constant, give its value: {option('constants', {name: 1})}."
                if name in (*inputs, *own, "y", "yhat"):
                    hint = "A penalty does not see the data; put that term in the loss."
                raise _refuse(role, texts[role], name, f"{name} is not a parameter of the model.", hint)
    if not {"yhat", *own} & set(names["loss"]):
        raise InputError("the loss must use yhat, the prediction, as in (yhat - y)^2.")
    if "e" in parameters and re.search(r"\be\s*(\^|\*\*|²)", penalty or ""):
        raise InputError(
            "e is a parameter, but e^ in the penalty means Euler's number. Rename the parameter."
        )
    for role, node in trees.items():  # Only the model's parts are given names.
        require_short(_size_in_cases(node), f"the {role}")
    _require_defined(spec)
    return spec


def exact(value: float) -> Fraction:
    """The decimal that a float was typed as: 0.1 is 1/10."""
    return Fraction(repr(float(value)))
