"""The textbook's notation, as far as TeX and terminal text share it."""

from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.names import fresh, split
from derive.formula.parser import fill
from derive.formula.printing import ATOM, COMPARE, POWER, PRODUCT, Printer
from derive.formula.spec import Spec
from derive.formula.tree import Node, Statement

_SIGN = "where(u > 0, 1, where(u < 0, -1, 0))"
_FUNCTION_LETTERS = "σfghφψΓΦ"
"""Before a bracket, a reader takes one of these for a function."""


def first(node: Node) -> Node:
    """What a product starts with, less any power on it."""
    return first(node.args[0]) if node.op in ("mul", "pow", "mark", "closed") else node


def last(node: Node) -> Node:
    """The last factor of a product."""
    return _factors(node)[-1]


def _factors(node: Node) -> list[Node]:
    if node.op in ("mul", "mark"):
        return [factor for arg in node.args for factor in _factors(arg)]
    return [node]


def _looks_like_function(node: Node) -> bool:
    if node.op != "name":
        return False
    stem = split(node.text)[0]
    return len(stem) > 1 or stem in _FUNCTION_LETTERS


def _reaches_right(node: Node) -> bool:
    """Whether a factor written after this one would seem to fall under its Σ or ∂."""
    node = last(node)
    return node.op == "sum" or (node.op == "partial" and bool(node.args[0].args))


def _with_signs(node: Node) -> Node:
    """The three cases of the slope of |u| are sign(u), where they would crowd a product or other cases."""
    if node.text == "where":
        u = node.args[0].args[0]
        if node == fill(_SIGN, u=u):
            return tree.call("sign", u)
    return node.map(_with_signs)


class Notation(Printer):
    """Inside a Σ, a name that differs from example to example gets its superscript (i)."""

    dot = ""

    def __init__(self, spec: Spec) -> None:
        self.letter = fresh("i k j", spec.order)
        self.first = spec.first_index
        count = tree.name(spec.count)
        self.last = count if self.first else tree.add(count, tree.neg(tree.ONE))
        self.summing = False
        stems = [split(name)[0] for name in (*spec.order, *FUNCTIONS)]
        self.long_names = [stem for stem in stems if len(stem) > 1]

    def __call__(self, node: Node) -> str:
        if node.op == "data" and tree.is_slope_name(node.text):  # A derivative that is used by its name.
            node = tree.partial(*(tree.data(name) for name in node.text[1:].split("/∂")))
        return super().__call__(node)

    def level(self, node: Node) -> int:
        if node.op == "number" and "e" in node.text.lower():
            return PRODUCT
        return POWER if node.op == "data" and self.summing else super().level(node)

    def beside(self, left: Node, right: Node) -> str:
        """What stands between two factors that need no dot."""
        raise NotImplementedError

    def opens_bracket(self, text: str) -> bool:
        raise NotImplementedError

    def sigma(self) -> str:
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
        for k, factor in enumerate(node.args):
            closed = k < len(node.args) - 1
            shown = self.held(factor, ATOM if closed and _reaches_right(factor) else PRODUCT)
            if k:
                before = node.args[k - 1]
                dotted = spells_name or self.needs_dot(before, factor, shown)
                text += self.dot if dotted else self.beside(before, factor)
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
        return self.sigma() + self.apart(_with_signs(node.args[0]), True, PRODUCT)

    def apart(self, node: Node, summing: bool, level: int = COMPARE) -> str:
        """What stands under a Σ has superscripts, and what stands under a bar has none."""
        outer, self.summing = self.summing, summing
        text = self.held(node, level)
        self.summing = outer
        return text

    def sentence(self, statement: Statement) -> str:
        return "".join(self.words(w) if isinstance(w, str) else self.inline(w) for w in statement.words)
