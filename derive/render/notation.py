"""The textbook's notation, as far as TeX and terminal text share it."""

from derive.formula import tree
from derive.formula.names import fresh
from derive.formula.parser import fill
from derive.formula.printing import ATOM, COMPARE, POWER, PRODUCT, Printer
from derive.formula.spec import Spec
from derive.formula.tree import Node, Statement

_SIGN = "where(u > 0, 1, where(u < 0, -1, 0))"


def _first(node: Node) -> Node:
    return _first(node.args[0]) if node.op in ("mul", "pow", "mark", "closed") else node


def _reaches_right(node: Node) -> bool:
    """Whether a factor written after this one would seem to fall under its Σ or ∂."""
    if node.op in ("mul", "mark"):
        return _reaches_right(node.args[-1])
    return node.op == "sum" or (node.op == "partial" and bool(node.args[0].args))


def _with_signs(node: Node) -> Node:
    """The three cases of the slope of |u| are sign(u), where they would crowd a product or other cases."""
    if node.text == "where" and node == fill(_SIGN, u=(u := node.args[0].args[0])):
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

    def level(self, node: Node) -> int:
        if node.op == "number" and "e" in node.text.lower():
            return PRODUCT
        return POWER if node.op == "data" and self.summing else super().level(node)

    def beside(self, left: Node, right: Node) -> str:
        """What stands between two factors that need no dot."""
        raise NotImplementedError

    def sigma(self) -> str:
        raise NotImplementedError

    def inline(self, node: Node) -> str:
        return self(node)

    def words(self, text: str) -> str:
        return text

    def mul(self, node: Node) -> str:
        text, node = "", _with_signs(node)
        for k, factor in enumerate(node.args):
            closed = k < len(node.args) - 1
            shown = self.held(factor, ATOM if closed and _reaches_right(factor) else PRODUCT)
            if k:
                lead, before = _first(factor), node.args[k - 1]
                dotted = lead.op == "number" or (lead.op == "div" and not before.names())
                text += self.dot if dotted else self.beside(before, factor)
            text += shown
        return text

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
