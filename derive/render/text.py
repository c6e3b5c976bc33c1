"""Trees to Unicode text that reads well in a terminal."""

from functools import cached_property
from itertools import pairwise

from derive.formula import tree
from derive.formula.arrays import BAR, shape, varies
from derive.formula.names import factors_in, looks_like_function, split
from derive.formula.printing import ATOM, POWER
from derive.formula.tree import Node, unmarked
from derive.render.notation import Notation, first, is_simple, last

_RAISED = str.maketrans("0123456789ijk", "⁰¹²³⁴⁵⁶⁷⁸⁹ⁱʲᵏ")
_LOWERED = str.maketrans("0123456789hjklprstuv", "₀₁₂₃₄₅₆₇₈₉ₕⱼₖₗₚᵣₛₜᵤᵥ")
_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠"}


def _head(node: Node) -> Node:
    return _head(node.args[0]) if node.op in ("pow", "mark") else node


def _is_slope(node: Node) -> bool:
    """∂L/∂z, by its name. What follows it in a product would seem to be under the ∂."""
    return node.op == "data" and tree.is_slope_name(node.text)


def _ends_in_caret(node: Node) -> bool:
    """Whether it ends in an exponent that is not raised, and that would seem to take in what follows."""
    end = last(node)
    return end.op == "pow" and not unmarked(end.args[1]).text.isdigit()


class Text(Notation):
    minus = "−"
    dot = "·"
    entrywise = " ⊙ "

    def opens_bracket(self, text: str) -> bool:
        return text.startswith("(")

    def needs_dot(self, left: Node, right: Node, right_text: str) -> bool:
        end = last(left)
        if end.op == "number" and "e" in (end.text + first(right).text[:1]).lower():  # 2e − 3, or 2e3x
            return True
        return _ends_in_caret(left) or super().needs_dot(left, right, right_text)

    def between(self, left: Node, right: Node) -> str:
        if left.op == "transpose" and not right.args:  # vᵀHv
            return ""
        sides = [_head(left), _head(right)]
        if any(n.op == "name" and len(self.name(n).rstrip(f"₀₁₂₃₄₅₆₇₈₉{BAR}")) > 1 for n in sides):
            return "·"
        if not all(n.op in ("name", "data", "number", "identity") for n in sides):
            return " "
        return "·" if self._run_together(left, sides[1]) else ""

    @cached_property
    def _products(self) -> list[set[str]]:
        """The names in each product of the model."""
        parts = (node for formula in self.spec.model.definitions.values() for node in formula.walk())
        return [set(node.names()) for node in parts if node.op in ("mul", "matmul")]

    def _run_together(self, left: Node, right: Node) -> bool:
        """Whether two names that the model multiplies would be read as one: a and b, but not w and x."""
        names = [unmarked(node).text for node in (left, right)]
        if self._example(unmarked(left)) or not any(product.issuperset(names) for product in self._products):
            return False
        is_second_factor = names[0] in self.spec.inputs and not split(names[0])[1]  # wxx would be one name.
        return is_second_factor or factors_in("".join(names), self.spec.inputs) != names

    def mul(self, node: Node) -> str:
        factors = [Node("closed", (f,)) if _head(f).op == "div" and f.op != "pow" else f for f in node.args]
        for k, (factor, after) in enumerate(pairwise(node.args)):
            if _is_slope(factor) and not _is_slope(after) and not (shape(factor) and shape(after)):
                factors[k] = Node("closed", (factor,))
        return super().mul(tree.mul(*factors))

    def product(self, left: Node, right: Node) -> str:
        return super().product(Node("closed", (left,)) if _is_slope(left) else left, right)

    def closed(self, node: Node) -> str:
        """A fraction among factors: a/b c would be ambiguous."""
        return self.bracket(self(node.args[0]))

    def sigma(self, index: Node | None = None, sign: str = "") -> str:
        return f"{sign or 'Σ'}{index.text.translate(_LOWERED) if index else ''} "

    def between_arrays(self, left: Node, right: Node) -> str:
        start, end = first(right), left.args[1] if left.op == "matmul" else left
        if not end.args and "_" in self.name(end):  # X_cw would be one name.
            return " @ " if self._needs_sign(left, right) else " "
        is_doubled = start == left and left.text in ("x", "yhat")  # xxᵀ and ŷŷᵀ, but hh would be one name.
        if is_doubled or start.op == "ones" or self._is_ours(end):
            return " " if start.op == "call" else ""
        if self._needs_sign(left, right):
            return " @ "
        if left.op == "transpose":
            return " " if start.op == "call" or tree.is_slope_name(start.text) else ""
        if left.op == "name" and (right.op == "mul" or self._run_together(left, start)):
            return " "
        is_input = start.text in self.spec.inputs or self.is_stacked(end) or left.op == "ones"
        return "" if is_input and not end.args and not tree.is_slope_name(end.text) else " "

    def _is_ours(self, node: Node) -> bool:
        """A matrix that only a result holds, such as D or H. It cannot be taken for a scalar."""
        is_new_name = node.op == "name" and len(node.axes) == 2 and node.text not in self.spec.order
        return is_new_name or node.op in ("matrix", "inverse", "identity")

    def _needs_sign(self, left: Node, right: Node) -> bool:
        """Text has no bold. Only a capital beside a vector, among other arrays, is seen as a matrix."""
        if left.op == "transpose" or varies(left) or not left.names() or self.spec.count in shape(right):
            return False
        is_capital = left.text in self.spec.parameters and left.text[0].isupper()
        return not (self.shows_arrays and is_capital and not looks_like_function(left.text))

    def ones(self, node: Node) -> str:
        return "𝟏"

    def diag(self, node: Node) -> str:
        return "diag" + self.bracket(self(node.args[0]))

    def inverse(self, node: Node) -> str:
        return self.held(node.args[0], ATOM) + "⁻¹"

    def entry(self, node: Node) -> str:
        array, *indices = node.args
        letters = "".join(index.text for index in indices).translate(_LOWERED)
        return self.name(array) + ("," if split(array.text)[1] else "") + letters + self._example(array)

    def _example(self, name: Node) -> str:
        return f"⁽{self.letter.translate(_RAISED)}⁾" if self.summing and name.op == "data" else ""

    def name(self, node: Node) -> str:
        stem, subscript, primes = split(node.text)
        below = (
            subscript.translate(_LOWERED)
            if subscript.replace(",", "").isdigit()
            else subscript and f"_{subscript}"
        )
        if stem[1:] == "hat":
            stem = {"y": "ŷ", "Y": "Ŷ"}.get(stem[0], f"{stem[0]}\N{COMBINING CIRCUMFLEX ACCENT}")
        return stem + below + primes.replace("''", "″").replace("'", "′")

    def data(self, node: Node) -> str:
        return self.name(node) + self._example(node)

    def div(self, node: Node) -> str:
        top, bottom = node.args
        if _ends_in_caret(top) or unmarked(top).op == "div":
            return f"{self.bracket(self(top))}/{self.held(bottom, POWER)}"
        return super().div(node)

    def pow(self, node: Node) -> str:
        base, exponent = (self.held(arg, ATOM) for arg in node.args)
        return base + (exponent.translate(_RAISED) if exponent.isdigit() else f"^{exponent}")

    def call(self, node: Node) -> str:
        if node.text == "abs" and not self.has_inner_bars(node):
            return f"|{self(node.args[0])}|"
        if node.text == "factorial":
            return f"{self.held(node.args[0], ATOM)}!"
        if node.text == "norm":
            return f"‖{self(node.args[0])}‖"
        if node.text != "where":
            head = self.name(node) if len(split(node.text)[0]) == 1 else node.text
            return super().call(
                node._replace(text="σ" if head == "sigmoid" and self.sigmoid_is_sigma else head)
            )
        rows = (
            f"{self(v)} if {self(test)}" if test else f"{self(v)} otherwise" for v, test in self.cases(node)
        )
        return "{" + "; ".join(rows) + "}"

    def compare(self, node: Node) -> str:
        return self(node.args[0]) + self.join(_SIGNS.get(node.text, node.text), self(node.args[1]))

    def partial(self, node: Node) -> str:
        u, variables = node.args[0], self.denominator(node)
        order = str(len(variables)).translate(_RAISED) if len(variables) > 1 else ""
        if self.is_gradient(node):
            below = f"_{self(variables[0])} " if self.names_variable(node) else ""
            return f"∇{order}{below}{self(u)}"
        below = "".join(f"∂{self(v)}" for v in variables)
        if order and len(set(variables)) == 1:
            below = f"∂{self.held(variables[0], ATOM)}{order}"
        if is_simple(u):
            return f"∂{order}{self(u)}/{below}"
        return f"∂{order}/{below} {self.differentiated(u)}"

    def mean(self, node: Node) -> str:
        return "mean" + self.bracket(self.apart(node.args[0], False))

    def transpose(self, node: Node) -> str:
        (u,) = node.args
        is_name = not u.args and not tree.is_slope_name(u.text)
        return (self(u) if is_name and u.axes else self.held(u, ATOM)) + "ᵀ"

    def matrix(self, node: Node) -> str:
        return "[" + "; ".join(", ".join(map(self, row.args)) for row in node.args) + "]"
