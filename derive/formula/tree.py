"""Formulas as their author wrote them.

SymPy reorders terms and simplifies on construction, so whatever people read is kept in this
small tree, and SymPy supplies its meaning (see `symbolic`).

    number, name      leaves; `text` is the spelling
    data              a name that differs from example to example: x, y, ŷ, z
    add, mul          any number of arguments; a − b is add(a, neg(b))
    neg, div, pow
    call              `text` is the function's name
    compare           `text` is <, <=, >, >=, = or !=; chains nest to the right
    matmul, transpose products of arrays. A name that is an array has `axes`: see `arrays`
    beside            factors side by side in an array formula, until `inference` says which product it is;
                      `text` is any · or ⊙ between two of them

These appear in results only:

    sum, mean         over the examples. A `sum` or an `over` whose `text` is Π is a product instead
    partial           partial(u, v) is ∂u/∂v, not yet worked out
    index             a letter that runs along an axis
    entry, delta      entry(W, j, k) is Wⱼₖ, and delta(j, k) is 1 if j = k, and else 0
    over              over(j, u) is Σⱼ u
    ones              a vector of 1s
    identity          the matrix I; `text` is its letter
    diag, inverse     the matrix with a vector on its diagonal, and a matrix's inverse
    einsum            a product that needs more than two axes; `text` is NumPy's spelling of it
    matrix, row
    mark              the part of a line that a step changed
"""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

Axes = tuple[str, ...]
"""A shape in symbols, such as (K, n). A scalar has none."""


class Node(NamedTuple):
    op: str
    args: tuple["Node", ...] = ()
    text: str = ""
    axes: Axes = ()

    def walk(self) -> Iterator["Node"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def names(self) -> list[str]:
        """In order of first appearance."""
        return list(dict.fromkeys(leaf.text for leaf in self.leaves()))

    def leaves(self) -> list["Node"]:
        """The nodes of those names."""
        return list(dict.fromkeys(node for node in self.walk() if node.op in ("name", "data")))

    def size(self) -> int:
        return sum(1 for _ in self.walk())

    def map(self, change: Callable[["Node"], "Node"]) -> "Node":
        """This node with `change` applied to each argument."""
        return Node(self.op, tuple(map(change, self.args)), self.text, self.axes) if self.args else self

    def replace(self, table: Mapping["Node", "Node"]) -> "Node":
        return table[self] if self in table else self.map(lambda arg: arg.replace(table))

    def substitute(self, table: Mapping["Node", "Node"]) -> "Node":
        """Like `replace`, for a table of names only, which is much quicker."""
        if not self.args:
            return table.get(self, self)
        return Node(self.op, tuple([arg.substitute(table) for arg in self.args]), self.text, self.axes)


ZERO, ONE, TWO = (Node("number", text=digit) for digit in "012")


def number(value: int | Fraction) -> Node:
    if value < 0:
        return neg(number(-value))
    top = Node("number", text=str(value.numerator))
    return top if value.denominator == 1 else div(top, number(value.denominator))


def name(text: str, axes: Axes = ()) -> Node:
    return Node("name", (), text, axes)


def data(text: str, axes: Axes = ()) -> Node:
    return Node("data", (), text, axes)


def add(*terms: Node) -> Node:
    if len(terms) > 1:
        return Node("add", terms)
    return terms[0] if terms else ZERO


def mul(*factors: Node) -> Node:
    if len(factors) > 1:
        return Node("mul", factors)
    return factors[0] if factors else ONE


def neg(u: Node) -> Node:
    return Node("neg", (u,))


def div(top: Node, bottom: Node) -> Node:
    return Node("div", (top, bottom))


def power(base: Node, exponent: Node) -> Node:
    return Node("pow", (base, exponent))


def call(function: str, *args: Node) -> Node:
    return Node("call", args, function)


def compare(left: Node, sign: str, right: Node) -> Node:
    return Node("compare", (left, right), sign)


def equal(first: Node, *rest: Node) -> Node:
    return compare(first, "=", equal(*rest)) if rest else first


def total(term: Node) -> Node:
    return Node("sum", (term,))


def has_total(node: Node) -> bool:
    return any(part.op == "sum" for part in node.walk())


def mean(term: Node) -> Node:
    return Node("mean", (term,))


def partial(u: Node, *variables: Node) -> Node:
    return Node("partial", (u, *variables))


def direct(u: Node, v: Node) -> Node:
    """∂u/∂v for a named quantity u, by its own definition: every other name in that is held fixed."""
    return Node("partial", (u, v), "direct")


def slope_name(u: Node, v: Node) -> Node:
    """A name for ∂u/∂v, once it is worked out. No author can spell it."""
    return data(f"∂{u.text}/∂{v.text}", v.axes)


def is_slope_name(text: str) -> bool:
    return text.startswith("∂")


def matrix(rows: list[list[Node]]) -> Node:
    return Node("matrix", tuple(Node("row", tuple(row)) for row in rows))


def transpose(u: Node) -> Node:
    return Node("transpose", (u,))


def matmul(left: Node, right: Node) -> Node:
    return Node("matmul", (left, right))


def index(letter: str, axis: str) -> Node:
    return Node("index", (), letter, (axis,))


def entry(array: Node, *indices: Node) -> Node:
    return Node("entry", (array, *indices)) if indices else array


def delta(j: Node, k: Node) -> Node:
    return Node("delta", (j, k))


def over(j: Node, term: Node) -> Node:
    return Node("over", (j, term))


def ones(axis: str) -> Node:
    return Node("ones", axes=(axis,))


def unmarked(node: Node) -> Node:
    return unmarked(node.args[0]) if node.op == "mark" else node.map(unmarked)


class Statement(NamedTuple):
    """A sentence with maths in it, and the formula that it leads up to."""

    words: tuple[str | Node, ...]
    formula: Node | None = None


def say(*words: str | Node, formula: Node | None = None) -> Statement:
    return Statement(words, formula)


YHAT, Y = data("yhat"), data("y")
