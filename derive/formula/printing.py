"""Trees to text in the formula language. Subclasses keep the brackets and change the notation."""

from derive.formula.program import Program
from derive.formula.tree import Node

COMPARE, SUM, PRODUCT, POWER, ATOM = range(5)


def _starts_with_matmul(node: Node) -> bool:
    return node.op == "matmul" or (node.op in ("mul", "div") and _starts_with_matmul(node.args[0]))


class Printer:
    """`parse(Printer()(node))` means the same as `node`."""

    minus = "-"

    def __call__(self, node: Node) -> str:
        return getattr(self, node.op)(node)

    def level(self, node: Node) -> int:
        """How tightly the printed node holds together."""
        if node.op == "mark":
            return self.level(node.args[0])
        loose = {"compare": COMPARE, "add": SUM, "neg": SUM, "pow": POWER, "transpose": POWER}
        return (
            PRODUCT
            if node.op in ("mul", "div", "matmul", "beside", "sum", "over", "partial")
            else loose.get(node.op, ATOM)
        )

    def bracket(self, text: str) -> str:
        return f"({text})"

    def held(self, node: Node, level: int) -> str:
        """In brackets, unless it holds together at least as tightly as `level`."""
        return self(node) if self.level(node) >= level else self.bracket(self(node))

    def number(self, node: Node) -> str:
        return node.text

    def name(self, node: Node) -> str:
        return node.text

    def data(self, node: Node) -> str:
        return self.name(node)

    def join(self, sign: str, term: str) -> str:
        return f" {sign} {term}"

    def add(self, node: Node) -> str:
        first, *rest = node.args
        text = self(first)
        for term in rest:
            inner = term.args[0] if term.op == "mark" else term
            if inner.op == "neg":
                shown = inner.args[0] if inner is term else term._replace(args=inner.args)
                text += self.join(self.minus, self.held(shown, PRODUCT))
            else:
                text += self.join("+", self.held(term, PRODUCT))
        return text

    def neg(self, node: Node) -> str:
        return self.minus + self.held(node.args[0], PRODUCT)

    def mul(self, node: Node) -> str:
        """As in Python, * and @ bind alike, from the left."""
        first, *rest = node.args
        others = (self.held(f, POWER if _starts_with_matmul(f) else PRODUCT) for f in rest)
        return "*".join([self.held(first, PRODUCT), *others])

    def beside(self, node: Node) -> str:
        """A product whose kind `inference` has yet to tell. Only messages show one."""
        return (node.text or " ").join(self.held(factor, POWER) for factor in node.args)

    def matmul(self, node: Node) -> str:
        return f"{self.held(node.args[0], PRODUCT)} @ {self.held(node.args[1], POWER)}"

    def transpose(self, node: Node) -> str:
        return f"{self.held(node.args[0], ATOM)}^T"

    def ones(self, node: Node) -> str:
        return f"ones({node.axes[0]})"

    def div(self, node: Node) -> str:
        return f"{self.held(node.args[0], PRODUCT)}/{self.held(node.args[1], POWER)}"

    def pow(self, node: Node) -> str:
        base, exponent = (self.held(arg, ATOM) for arg in node.args)
        return f"{'(1*e)' if base == 'e' else base}^{exponent}"

    def call(self, node: Node) -> str:
        return node.text + self.bracket(", ".join(map(self, node.args)))

    def compare(self, node: Node) -> str:
        return self(node.args[0]) + self.join("==" if node.text == "=" else node.text, self(node.args[1]))

    def mark(self, node: Node) -> str:
        return self(node.args[0])


formula_text = Printer()


def program_text(program: Program) -> str:
    """As it would be typed. A lone definition needs no name."""
    if len(program.definitions) == 1:
        return formula_text(program.definitions[program.output])
    return "; ".join(f"{name.text} = {formula_text(f)}" for name, f in program.definitions.items())
