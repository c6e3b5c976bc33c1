"""The textbook's notation, as far as TeX and terminal text share it."""

from derive.formula import tree
from derive.formula.arrays import ARRAY_FUNCTIONS, is_call, shape, varies
from derive.formula.functions import FUNCTIONS, SHORTHANDS, function_named
from derive.formula.names import alike, fresh, looks_like_function, split
from derive.formula.parser import fill
from derive.formula.printing import ATOM, COMPARE, POWER, PRODUCT, Printer
from derive.formula.spec import Spec
from derive.formula.tree import Node, Statement, unmarked


def first(node: Node) -> Node:
    """What a product starts with, less any power on it."""
    inside = node.op in ("mul", "pow", "mark", "closed", "matmul", "transpose", "entry")
    return first(node.args[0]) if inside else node


def last(node: Node) -> Node:
    """The last factor of a product."""
    return _factors(node)[-1]


def _factors(node: Node) -> list[Node]:
    if node.op in ("mul", "mark"):
        return [factor for arg in node.args for factor in _factors(arg)]
    return [node]


def is_simple(node: Node) -> bool:
    """A name, or an entry of one."""
    return not node.args or node.op == "entry"


def _is_array_product(node: Node) -> bool:
    node = unmarked(node)
    return node.op == "matmul" or is_call(node, "outer")


def _is_written_as_product(node: Node) -> bool:
    """uvᵀ, unless both are parameters: uvᵀx would then be read with u as a scalar."""
    return is_call(node, "outer") and (varies(node) or any(arg.op == "ones" for arg in node.args))


def _as_derivative(node: Node) -> Node:
    """A derivative that is used by its name, or an entry of one, as the ∂u/∂v that it is."""
    name, *indices = node.args if node.op == "entry" else [node]
    if name.op != "data" or not tree.is_slope_name(name.text):
        return node
    u, v = name.text[1:].split("/∂")
    return tree.partial(tree.data(u), tree.entry(tree.data(v, name.axes), *indices))


def _shows_arrays(spec: Spec) -> bool:
    """Whether a transpose or a function tells that the model's Wx is no product of two scalars."""
    for node in (node for formula in spec.model.definitions.values() for node in formula.walk()):
        if (
            node.op == "transpose"
            or is_call(node, *ARRAY_FUNCTIONS)
            or (node.op == "matmul" and not shape(node))
        ):
            return True
    return False


def _looks_like_function(node: Node) -> bool:
    return node.op == "name" and looks_like_function(node.text)


def _is_capital_scalar(node: Node) -> bool:
    """Beside an array, it would be taken for a matrix."""
    return node.op == "name" and node.text[0].isupper() and not node.axes


def _reaches_right(node: Node) -> bool:
    """Whether a factor written after this one would seem to fall under its Σ or ∂."""
    node = last(node)
    return node.op in ("sum", "over") or (node.op == "partial" and not is_simple(node.args[0]))


def _with_signs(node: Node) -> Node:
    """The three cases of the slope of |u| are sign(u), where they would crowd a product or other cases."""
    if node.text == "where":
        u = node.args[0].args[0]
        if node == fill(SHORTHANDS["sign"], u=u):
            return tree.call("sign", u)
    return node.map(_with_signs)


class Notation(Printer):
    """Inside a Σ, a name that differs from example to example gets its superscript (i)."""

    dot = ""
    entrywise = ""
    """Between two arrays that multiply entry by entry."""

    def __init__(self, spec: Spec) -> None:
        self.letter = fresh("i k j", spec.order)
        self.first = spec.first_index
        count = tree.name(spec.count)
        self.last = count if self.first else tree.add(count, tree.neg(tree.ONE))
        self.summing = False
        stems = [split(name)[0] for name in (*spec.order, *FUNCTIONS)]
        self.long_names = [stem for stem in stems if len(stem) > 1]
        self.sigmoid_is_sigma = not any(alike(name, "σ") for name in spec.order)
        """Unless the author has taken the letter."""
        self.spec, self.shows_arrays = spec, _shows_arrays(spec)

    def __call__(self, node: Node) -> str:
        node = _as_derivative(node)
        if _is_written_as_product(node):
            return self.product(node.args[0], tree.transpose(node.args[1]))
        if self.is_stacked(node) and len(node.axes) > 1:
            node = node._replace(text=self.capital(node.text))
        return super().__call__(node)

    def level(self, node: Node) -> int:
        node = _as_derivative(node)
        if node.op == "number" and "e" in node.text.lower():
            return PRODUCT
        if _is_written_as_product(node):
            return PRODUCT
        if node.op == "inverse":
            return POWER
        name = node.args[0] if node.op == "entry" else node
        return POWER if name.op == "data" and self.summing else super().level(node)

    def is_stacked(self, node: Node) -> bool:
        """Whether it is a name that holds all the examples, a row each."""
        return node.op == "data" and node.axes[:1] == (self.spec.count,)

    def capital(self, name: str) -> str:
        """X for x. If the author has taken the capital, the name is marked instead."""
        stem, subscript, primes = split(name)
        capital = "Yhat" if stem == "yhat" else stem[0].upper() + stem[1:]
        if capital != stem and (capital, subscript, primes) in map(split, self.spec.order):
            return f"{capital}_all{subscript}"
        return f"{capital}_{subscript}" if subscript else capital

    def is_gradient(self, node: Node) -> bool:
        """The cost's derivative in an array is written with ∇."""
        u, *variables = node.args
        return u.op == "name" and bool(shape(variables[0])) and len(set(variables)) == 1

    def names_variable(self, node: Node) -> bool:
        """Whether ∇ needs a subscript. It has none if it is in all the parameters at once."""
        return len(self.spec.parameters) > 1 and node.args[1].text in self.spec.parameters

    def denominator(self, node: Node) -> list[Node]:
        """The variables of a derivative. Of two vectors, the second runs along a row: ∂w∂vᵀ."""
        variables = list(node.args[1:])
        if len(variables) == 2 and all(map(shape, variables)):
            return [variables[0], tree.transpose(variables[1])]
        return variables

    def identity(self, node: Node) -> str:
        return self.name(node)

    def product(self, left: Node, right: Node) -> str:
        """Two arrays side by side, as a product of matrices."""
        chained = unmarked(right).op == "matmul" and len(shape(right.args[0])) == 2
        chained = chained and left != tree.transpose(right)  # (Xv)ᵀ(Xv)
        shown = self.held(right, PRODUCT if chained or not right.args else POWER)
        before = self.held(left, PRODUCT if left.op == "matmul" or not left.args else POWER)
        return before + self.between_arrays(left, right) + shown

    def between_arrays(self, left: Node, right: Node) -> str:
        raise NotImplementedError

    def matmul(self, node: Node) -> str:
        left, right = node.args
        return self.product(tree.transpose(left) if len(shape(left)) == 1 else left, right)

    def between(self, left: Node, right: Node) -> str:
        """What stands between two factors that need no dot."""
        raise NotImplementedError

    def opens_bracket(self, text: str) -> bool:
        raise NotImplementedError

    def sigma(self, index: Node | None = None, sign: str = "") -> str:
        """Over an index, or else over the examples. The `sign` Π makes it a product."""
        raise NotImplementedError

    def inline(self, node: Node) -> str:
        return self(node)

    def words(self, text: str) -> str:
        return text

    def needs_dot(self, left: Node, right: Node, right_text: str) -> bool:
        """Whether two factors, side by side, could be read as something other than their product."""
        end, start = last(left), first(right)
        if start.op == "number":
            return True
        if (_is_capital_scalar(end) and shape(right)) or (_is_capital_scalar(start) and shape(left)):
            return True
        if end.op == "name" and len(end.text) > 1 and function_named(end.text):
            return True
        if start.op == "div" and not end.names():  # 2 ½ is a mixed number.
            return True
        return _looks_like_function(first(end)) and self.opens_bracket(right_text)

    def _spells_name(self, product: Node) -> bool:
        """Whether the letters would run together into a name, as m, a and x do."""
        stems = [split(first(factor).text)[0] for factor in _factors(product)]
        letters = "".join(stem if len(stem) == 1 else " " for stem in stems)
        return any(name in letters for name in self.long_names)

    def mul(self, node: Node) -> str:
        text, node = "", _with_signs(node)
        spells_name = self._spells_name(node)
        arrays = [factor for factor in node.args if shape(factor) or _is_array_product(factor)]
        for k, factor in enumerate(node.args):
            closed = k < len(node.args) - 1 and _reaches_right(factor)
            crowded = _is_array_product(factor) and (len(arrays) > 1 or k < len(node.args) - 1)
            shown = self.held(factor, ATOM if closed or crowded else PRODUCT)
            if shape(factor) and any(map(shape, node.args[:k])):
                text += self.entrywise
            elif k:
                before = node.args[k - 1]
                dotted = spells_name or self.needs_dot(before, factor, shown)
                text += self.dot if dotted else self.between(before, factor)
            text += shown
        return text

    def has_inner_bars(self, node: Node) -> bool:
        """Bars within bars do not show which pairs with which, so the outer ones are written abs(...)."""
        return node.text == "abs" and any(inner.text == "abs" for inner in node.args[0].walk())

    def cases(self, node: Node) -> list[tuple[Node, Node | None]]:
        """Each value of a `where` with its condition; the last has none."""
        rows: list[tuple[Node, Node | None]] = []
        while node.text == "where":
            condition, value, node = node.args
            rows.append((_with_signs(value), condition))
            node = _with_signs(node)
        return [*rows, (node, None)]

    def sum(self, node: Node) -> str:
        return self.sigma(sign=node.text) + self.apart(_with_signs(node.args[0]), True, PRODUCT)

    def differentiated(self, u: Node) -> str:
        """What follows ∂/∂v."""
        return self.held(u, PRODUCT if u.op in ("sum", "over") else POWER)

    def over(self, node: Node) -> str:
        return self.sigma(node.args[0], node.text) + self.held(_with_signs(node.args[1]), PRODUCT)

    def delta(self, node: Node) -> str:
        return self(tree.entry(tree.name("delta"), *node.args))

    def apart(self, node: Node, summing: bool, level: int = COMPARE) -> str:
        """What stands under a Σ has superscripts, and what stands under a bar has none."""
        outer, self.summing = self.summing, summing
        text = self.held(node, level)
        self.summing = outer
        return text

    def sentence(self, statement: Statement) -> str:
        return "".join(self.words(w) if isinstance(w, str) else self.inline(w) for w in statement.words)
