"""Finds the shape of every name from how the formulas use it, and what each product means.

A parameter is a scalar until a use shows it to be more. Each new array gets new axes, and each operation
joins the axes that must have the same size. What comes out has three products: uᵀv, Av and AB.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from derive.formula import tree
from derive.formula.arrays import is_array_operation, is_call, shape, transposed, varies
from derive.formula.printing import formula_text
from derive.formula.program import Program
from derive.formula.source import FormulaError, Source
from derive.formula.tree import Axes, Node
from numeric.errors import InputError
from numeric.wording import option

FEATURES, OUTPUTS = "features'", "outputs'"
"""The axes of x and y, until they get their letters."""

Refuse = Callable[[str, str], FormulaError]
"""Makes the error for one place, from the problem and a hint."""


@dataclass(frozen=True)
class Typed:
    """The formulas as they were parsed, with no shapes yet."""

    model: Program
    others: Mapping[str, Node]
    """The loss and any penalty, by role."""
    sources: Mapping[str, Source]
    parameters: Sequence[str]
    vector: str | None
    """The input that is a vector, if any is."""
    letters: tuple[str, str]
    """For the numbers of features and of outputs."""


class Shaped(NamedTuple):
    model: Program
    others: dict[str, Node]
    leaves: dict[str, Node]
    """Each array, by name."""
    sizes: dict[str, int]
    """Of the axes whose size is known."""
    outputs: dict[str, str]
    """For each array, the axis that a size given for it sets."""


def _is_row(node: Node) -> bool:
    """uᵀ for a vector u. It lasts only until a product takes it in."""
    return node.op == "transpose" and len(shape(node)) == 1


def _column(node: Node) -> Node:
    return node.args[0] if _is_row(node) else node


def _factors(node: Node) -> tuple[Node, ...]:
    return node.args if node.op == "mul" else (node,)


def _is_capital(node: Node) -> bool:
    """A name that stands for a matrix, if it is an array at all."""
    return node.op in ("name", "data") and node.text[0].isupper()


def _short(node: Node) -> str:
    text = formula_text(node)
    return text if len(text) < 40 else "this"


class _Pass:
    """Goes once through the formulas. `ranks` gains each parameter that turns out to be an array."""

    def __init__(self, typed: Typed, ranks: dict[str, int], sizes: Mapping[str, int]) -> None:
        self.typed, self.ranks, self.given = typed, ranks, sizes
        self.source = typed.sources["model"]
        self.leaves: dict[str, Node] = {}
        self.outputs: dict[str, str] = {}
        self.joined: dict[str, str] = {}
        self.new_axes = (f"{k}'" for k in count())
        self.sizes = {axis: sizes[axis] for axis in (FEATURES, OUTPUTS) if axis in sizes}
        if typed.vector:
            self.leaves[typed.vector] = tree.data(typed.vector, (FEATURES,))

    # Axes

    def root(self, axis: str) -> str:
        return self.root(self.joined[axis]) if axis in self.joined else axis

    def letter(self, axis: str) -> str:
        """n and K for those of x and y, and n₁, n₂, … for the rest, in order of use."""
        features, outputs = self.typed.letters
        named = {self.root(OUTPUTS): outputs, self.root(FEATURES): features}
        used = (self.root(axis) for leaf in self.leaves.values() for axis in reversed(leaf.axes))
        inner = [axis for axis in dict.fromkeys(used) if axis not in named]
        return named.get(self.root(axis)) or f"{features}{inner.index(self.root(axis)) + 1}"

    def described(self, node: Node) -> str:
        sizes = [str(self.sizes.get(self.root(axis)) or self.letter(axis)) for axis in shape(node)]
        kinds = ("a scalar", "a vector of shape ({},)", "a matrix of shape ({}, {})")
        return f"{_short(node)} is {kinds[len(sizes)].format(*sizes)}"

    def mismatch(self, left: Node, right: Node, refuse: Refuse, hint: str = "") -> FormulaError:
        return refuse(f"the shapes do not fit: {self.described(left)}, and {self.described(right)}.", hint)

    def join(self, a: str, b: str) -> bool:
        """False if the two axes cannot have the same size."""
        a, b = self.root(a), self.root(b)
        if a in self.sizes and b in self.sizes and self.sizes[a] != self.sizes[b]:
            return False
        if a != b:
            self.joined[b] = a
            if b in self.sizes:
                self.sizes[a] = self.sizes[b]
        return True

    def set_outputs(self, name: str, axis: str) -> None:
        """The first time, this applies the size that was given for the name."""
        if name in self.outputs:
            return
        self.outputs[name] = axis
        if (
            name in self.given
            and self.sizes.setdefault(self.root(axis), self.given[name]) != self.given[name]
        ):
            wanted = option("sizes", {name: self.given[name]})
            raise InputError(f"{wanted} does not fit: {self.described(self.leaves[name])}.")

    # Parameters

    def is_open(self, node: Node) -> bool:
        """A parameter that the model has not yet shown to be an array."""
        in_model = self.source.role == "model" and node.op == "name"
        return in_model and node.text in self.typed.parameters and node.text not in self.ranks

    def demand(self, node: Node, rank: int | None = None) -> None:
        """A part that has come out as a scalar must be an array, so its parameters are."""
        if self.is_open(node):
            self.ranks[node.text] = rank or (2 if _is_capital(node) else 1)
        elif node in self.typed.model.definitions:
            self.demand(self.typed.model.definitions[node], rank)
        elif node.op in ("mul", "beside"):  # In a*w, the one nearest to what follows.
            holders = [factor for factor in node.args if any(map(self.is_open, factor.leaves()))]
            for factor in holders[-1:]:
                self.demand(factor, rank)
        elif node.op in ("div", "pow"):
            self.demand(node.args[0], rank)
        elif not is_array_operation(node):
            for arg in node.args:
                self.demand(arg, rank)

    def array(self, raw: Node, rank: int | None = None) -> Node:
        """Resolves a part that should be an array."""
        node = self.resolve(raw)
        if not shape(node):
            self.demand(raw, rank)
            node = self.resolve(raw)
        return node

    def leaf(self, raw: Node) -> Node:
        if raw.text in self.ranks and raw.text not in self.leaves and raw.op == "name":
            axes = tuple(next(self.new_axes) for _ in range(self.ranks[raw.text]))
            self.leaves[raw.text] = tree.name(raw.text, axes)
            if len(axes) == 1:
                self.set_outputs(raw.text, axes[0])
        return self.leaves.get(raw.text, raw) if raw.op != "number" else raw

    def added_parameter(self, term: Node) -> Node | None:
        """b, in the terms b, −b and 2b."""
        if term.op in ("neg", "mul", "beside", "div"):
            rest = [arg for arg in term.args if arg.op != "number"]
            return self.added_parameter(rest[0]) if len(rest) == 1 else None
        return term if self.is_open(term) else None

    # Operations

    def at(self, raw: Node, k: int) -> Refuse:
        return lambda problem, hint: self.source.refusal(raw, k, problem, hint)

    def alike(self, left: Node, right: Node, refuse: Refuse, hint: str = "") -> None:
        """Entry by entry, arrays must have one shape."""
        a, b = shape(left), shape(right)
        if a and b and not (len(a) == len(b) and all(map(self.join, a, b))):
            raise self.mismatch(left, right, refuse, hint)

    def whole(self, raw: Node, refuse: Refuse) -> Node:
        """Resolves a part that no product will take in."""
        node = self.resolve(raw)
        if _is_row(node):
            hint = "^T is always a transpose, as in w^T x. If T is an exponent, give it another name."
            raise refuse("this is a row, and it multiplies nothing.", hint)
        return node

    def entrywise(self, raw: Node) -> Node:
        args = [self.whole(arg, self.at(raw, k)) for k, arg in enumerate(raw.args)]
        widest = next((arg for arg in args if shape(arg)), args[0])  # Or the first that differs is blamed.
        for k, arg in enumerate(args):
            self.alike(widest, arg, self.at(raw, k))
            added = self.added_parameter(raw.args[k]) if raw.op == "add" and shape(widest) else None
            if added:
                self.ranks[added.text] = len(shape(widest))
                return self.entrywise(raw)
        return raw._replace(args=tuple(args))

    def why_scalar(self, node: Node) -> str:
        """A hint, for a scalar that stands where an array should."""
        if node.op == "name" and node.text not in (*self.typed.parameters, *self.leaves):
            return f"{node.text} is no parameter of the model, and a constant is one number: multiply with *."
        if node.op == "name" and self.source.role != "model":
            return "Only the model can show a parameter to be an array, as w @ x does."
        if node.op == "data" and not self.typed.vector:
            return "The input that is a vector is x, or else the model's only named input."
        return "A scalar multiplies with *, not with @."

    def is_bold(self, raw: Node) -> bool:
        return bool(self.source.bold.intersection(raw.names()))

    def matmul(self, left: Node, right: Node, refuse: Refuse) -> Node:
        a, b = shape(left), shape(right)
        if not a or not b:
            raise self.mismatch(left, right, refuse, self.why_scalar(right if a else left))
        if _is_row(right) and len(a) == 1 and not _is_row(left):
            return tree.call("outer", left, _column(right))
        if not self.join(a[-1], b[0]):
            raise self.mismatch(left, right, refuse)
        for operand, axes in ((left, a[:-1]), (right, b[1:] if len(a) == 1 else b[:-1])):
            matrix = operand.args[0] if operand.op == "transpose" else operand
            if axes and not matrix.args:
                self.set_outputs(matrix.text, axes[0])
        product = _product(_column(left), _column(right))
        return tree.transpose(product) if _is_row(left) and len(b) == 2 else product

    def times(self, left: Node, raw_left: Node, raw: Node, k: int) -> Node:
        """`left`, which is the product so far and ends in `raw_left`, times factor k of `raw`."""
        refuse, raw_right = self.at(raw, k), raw.args[k]
        implied = raw.op == "beside" and not raw.text
        is_matrix = implied and self.is_open(raw_right) and _is_capital(raw_right) and shape(left)  # xW
        right = self.array(raw_right) if _is_row(left) or is_matrix else self.resolve(raw_right)
        a, b = len(shape(left)), len(shape(right))
        if b and not _is_row(right) and self.is_open(raw_left) and _is_capital(raw_left):
            if implied:  # Wx
                self.demand(raw_left)
            elif right.text == self.typed.vector:
                raise _two_readings(raw_left, right, refuse)
        if not (a and b):
            product = tree.mul(*_factors(_column(left)), *_factors(_column(right)))
            return tree.transpose(product) if _is_row(left) or _is_row(right) else product
        has_transpose = _is_row(left) or _is_row(right) or (left.op == "transpose" and b == 1)
        is_dot_product = raw.text == "·" and self.is_bold(raw)
        if has_transpose or is_dot_product or (implied and 2 in (a, b)):
            return self.matmul(left, right, refuse)
        if raw.op == "beside":
            hint = f"Write {_short(left)} @ {_short(right)} for the dot product, or * to go entry by entry."
            raise refuse("this product of two arrays has two readings.", hint)
        self.alike(left, right, refuse, "* goes entry by entry. A product of matrices is written with @.")
        return tree.mul(*_factors(left), *_factors(right))

    def function(self, raw: Node) -> Node:
        if raw.text in ("sum", "prod", "norm"):
            inside = self.whole(raw.args[0], self.at(raw, 0))
            if not shape(inside):
                return tree.call("abs", inside) if raw.text == "norm" else inside
            factors = _factors(inside)
            loose = [factor for factor in factors if self.is_open(factor)]
            if loose and raw.text == "sum":
                rest = tree.mul(*(factor for factor in factors if factor != loose[0]))
                raise _two_readings(loose[0], rest, self.at(raw, 0))
            return tree.call(raw.text, inside)
        args = [_column(self.array(arg, rank=1)) for arg in raw.args]
        for k, arg in enumerate(args):
            if len(shape(arg)) != 1:
                hint = "A matrix, whose name starts with a capital, gives one: W @ x + b."
                raise self.at(raw, k)(f"{raw.text} needs a vector, but {self.described(arg)}.", hint)
        return tree.call(raw.text, *args)

    def resolve(self, raw: Node) -> Node:
        if not raw.args:
            return self.leaf(raw)
        if raw.op == "transpose":
            inside = self.array(raw.args[0])
            if not shape(inside):
                hint = "^T is always a transpose. If T is an exponent, give it another name."
                raise self.at(raw, 0)(f"{self.described(inside)}, which has no transpose.", hint)
            return transposed(inside)
        if raw.op == "matmul":
            return self.matmul(self.array(raw.args[0]), self.array(raw.args[1]), self.at(raw, 1))
        if raw.text == "⊙":
            left, right = (_column(self.array(arg)) for arg in raw.args)
            self.alike(left, right, self.at(raw, 1))
            return tree.mul(*_factors(left), *_factors(right))
        if raw.op in ("mul", "beside"):
            product = self.resolve(raw.args[0])
            for k in range(1, len(raw.args)):
                product = self.times(product, raw.args[k - 1], raw, k)
            return product
        if raw.op == "pow" and is_call(raw.args[0], "norm") and raw.args[1] == tree.TWO:
            size = self.resolve(raw.args[0])
            return tree.power(size.args[0] if is_call(size, "abs") else size, tree.TWO)
        return self.function(raw) if is_array_operation(raw) else self.entrywise(raw)

    # Formulas

    def formula(self, raw: Node, role: str) -> Node:
        self.source = self.typed.sources[role]
        return self.whole(raw, self.at(raw, -1))

    def define(self, name: Node, raw: Node) -> tuple[Node, Node]:
        formula = self.formula(raw, "model")
        # Among arrays, a quantity that holds no data must not be stacked with the examples.
        is_fixed = bool(self.ranks) and not varies(formula) and name != tree.YHAT
        self.leaves[name.text] = Node("name" if is_fixed else "data", (), name.text, shape(formula))
        if shape(formula):
            self.set_outputs(name.text, shape(formula)[0])
        return self.leaves[name.text], formula

    def run(self) -> Shaped:
        model = Program(dict(self.define(*line) for line in self.typed.model.definitions.items()))
        prediction = model.output
        if len(prediction.axes) > 1:
            raise InputError(
                f"the prediction must be a scalar or a vector, but {self.described(prediction)}."
            )
        if prediction.axes:
            self.leaves["y"] = tree.data("y", (OUTPUTS,))
            if not self.join(OUTPUTS, prediction.axes[0]):
                shapes = f"{self.described(prediction)}, and {self.described(self.leaves['y'])}"
                raise InputError(f"the prediction does not fit the target: {shapes}.")
        others = {role: self.formula(raw, role) for role, raw in self.typed.others.items()}
        if shape(others.get("penalty", tree.ZERO)):
            problem = f"it must be a scalar, but {self.described(others['penalty'])}."
            raise self.at(tree.ZERO, 0)(problem, "Add up the entries, as in sum(w^2) or norm(w)^2.")
        for name, leaf in self.leaves.items():
            if leaf.axes:
                self.set_outputs(name, leaf.axes[0])
        return self.lettered(model, others)

    def lettered(self, model: Program, others: Mapping[str, Node]) -> Shaped:
        letters = {axis: self.letter(axis) for leaf in self.leaves.values() for axis in leaf.axes}

        def renamed(axes: Axes) -> Axes:
            return tuple(letters[axis] for axis in axes)

        final = {leaf: leaf._replace(axes=renamed(leaf.axes)) for leaf in self.leaves.values()}
        return Shaped(
            model.renamed(final),
            {role: node.substitute(final) for role, node in others.items()},
            {leaf.text: leaf for leaf in final.values()},
            {letter: self.sizes[self.root(a)] for a, letter in letters.items() if self.root(a) in self.sizes},
            {name: letters[axis] for name, axis in self.outputs.items()},
        )


def _two_readings(parameter: Node, vector: Node, refuse: Refuse) -> FormulaError:
    w, x = _short(parameter), _short(vector)
    hint = f"Write {w} @ {x} for a weight on each entry. For one scalar, put {w} outside any sum, "
    hint += "and give it a small letter."
    return refuse(f"{w}*{x} has two readings, as {w} may be a scalar or an array.", hint)


def _product(left: Node, right: Node) -> Node:
    """With scalars in front, and each vector as a column: xᵀW is Wᵀx, and (xᵀA)v is xᵀ(Av)."""
    scalars = [factor for side in (left, right) for factor in _factors(side) if not shape(factor)]
    left, right = (tree.mul(*filter(shape, _factors(side))) for side in (left, right))
    if len(shape(left)) == 1 and len(shape(right)) == 2:
        left, right = transposed(right), left
    elif left.op == "matmul" and len(shape(right)) == 1:
        first, second = left.args
        if len(shape(left)) == 2:
            left, right = first, _product(second, right)
        elif first.op == "transpose":
            left, right = second, _product(transposed(first), right)
    return tree.mul(*scalars, tree.matmul(left, right))


def _operands(model: Program) -> list[Node]:
    """The names that stand right beside an @, or under a transpose."""
    operations = (node for f in model.definitions.values() for node in f.walk())
    return [
        arg for node in operations if node.op in ("matmul", "transpose") for arg in node.args if not arg.args
    ]


def _bold(typed: Typed) -> list[Node]:
    """The names that are typeset as arrays. One that is added to the data will take its shape from that."""
    parts = [node for f in typed.model.definitions.values() for node in f.walk()]
    added = [term for node in parts if node.op == "add" and varies(node) for term in node.args]
    return [node for node in parts if node.text in typed.sources["model"].bold and node not in added]


def infer(typed: Typed, sizes: Mapping[str, int]) -> Shaped:
    """`sizes` has numbers for some arrays' outputs, and for `FEATURES` and `OUTPUTS` once there is data."""
    ranks: dict[str, int] = {}
    first = _Pass(typed, ranks, sizes)
    for operand in _operands(typed.model) + _bold(typed):
        if first.is_open(operand):
            first.demand(operand)
    while True:  # A pass that finds a new array may have taken it for a scalar before that.
        known = len(ranks)
        try:
            shaped = _Pass(typed, ranks, sizes).run()
        except InputError:
            if len(ranks) == known:
                raise
        if len(ranks) == known:
            return shaped
