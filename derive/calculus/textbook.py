"""Gives the parts of a model the names that a textbook would use: z for a layer, h for a unit."""

from collections.abc import Mapping
from itertools import count

from derive.formula import tree
from derive.formula.arrays import is_array_operation, is_call, shape, varies
from derive.formula.program import Program, degree
from derive.formula.spec import Spec, per_problem
from derive.formula.tree import Node

_DEEP = 2
"""Where functions are nested deeper than this, each gets a name."""
LONG = 40
"""A part of a model with more symbols than this gets a name, unless it is a sum."""


def _is_activation(node: Node) -> bool:
    return node.op == "call" and not is_call(node, "sum", "norm", "outer")


def _with_softmax(node: Node, definitions: Mapping[Node, Node]) -> Node:
    """exp(z)/sum(exp(z)) by its name, which keeps its derivative short and its floats safe."""
    node = node.map(lambda arg: _with_softmax(arg, definitions))
    if node.op == "div" and node.args[1] == tree.call("sum", node.args[0]):
        powers = definitions.get(node.args[0], node.args[0])
        if is_call(powers, "exp") and len(shape(powers)) == 1:
            return tree.call("softmax", powers.args[0])
    return node


def _call_depth(node: Node) -> int:
    return _is_activation(node) + max(map(_call_depth, node.args), default=0)


class _Textbook:
    """Names the parts of one definition after another, from the inside out."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.degrees = spec, spec.model.degrees(spec.parameters)
        self.parts: dict[Node, Node] = {}
        """Each part that is named, with a stand-in for its name. The letters are dealt out at the end."""
        self.definitions: dict[Node, Node] = {}
        self.layers: list[Node] = []

    def moves(self, node: Node) -> bool:
        return bool(degree(node, self.spec.parameters, self.degrees))

    def named(self, node: Node) -> Node:
        if node not in self.parts:
            kind = tree.name if self.spec.arrays and not varies(node) else tree.data
            name = self.parts[node] = kind(f"part'{len(self.parts)}", shape(node))
            self.degrees[name] = degree(node, self.spec.parameters, self.degrees)
            self.definitions[name] = node
        return self.parts[node]

    def is_layer(self, node: Node) -> bool:
        """A sum with a parameter as a term, or as a factor of a term. Among arrays, a product is one too."""
        if node.op != "add":
            return node.op == "matmul" and self.moves(node)
        products = (term for term in node.args if term.op in ("mul", "neg", "matmul"))
        tops = [*node.args, *(arg for term in products for arg in term.args)]
        tops += [top.args[0] for top in tops if top.op == "transpose"]
        return any(top.op == "name" and top.text in self.spec.parameters for top in tops)

    def is_unit(self, node: Node) -> bool:
        return _is_activation(node) and len(node.args) == 1 and node.args[0] in self.layers

    def layer(self, formula: Node) -> Node:
        if formula not in self.parts:
            self.layers.append(self.named(formula))
        return self.parts[formula]

    def with_layer(self, argument: Node) -> Node:
        """Names a function's argument if it is a layer, leaving out its sign and its fixed factors."""
        if self.is_layer(argument):
            return self.layer(argument)
        moving = [arg for arg in argument.args if self.moves(arg)]
        scaled = argument.op in ("neg", "mul") or (argument.op == "div" and moving == [argument.args[0]])
        if scaled and len(moving) == 1:
            return argument.map(lambda arg: self.with_layer(arg) if arg in moving else arg)
        return argument

    def operand(self, node: Node) -> Node:
        """Products within products are named, as each level adds a Σ to every line. xᵀAx is short enough."""
        if node.op == "transpose":
            return node.map(self.operand)
        parts = [part for arg in node.args for part in arg.walk()]
        if not self.moves(node) or all(part.op != "matmul" for part in parts):
            return node
        return self.layer(node) if self.is_layer(node) else self.named(node)

    def inside(self, node: Node, whole: Node) -> Node:
        """`node`, a part of the formula `whole`, with names for its own parts."""
        node = node.map(lambda arg: self.part(arg, whole))
        if is_call(node, "softmax") and node.args[0].args and self.moves(node):
            return node.map(self.layer)
        if is_array_operation(node):
            return node.map(self.operand)
        if _is_activation(node) and node.text != "where":
            node = node.map(self.with_layer)
        return node

    def part(self, node: Node, whole: Node) -> Node:
        if not node.args or not self.moves(node):
            return node
        plain = self.inside(node, whole)
        # A unit is named unless it is all that moves, as the sigmoid in 2σ(z) − 1 is.
        unit = self.is_unit(plain) and self.moves(whole.replace({node: tree.ONE}))
        deep = _is_activation(plain) and _call_depth(whole) > _DEEP
        long = plain.op not in ("add", "compare") and plain.size() > LONG
        if plain in self.parts or unit or deep or long or is_call(plain, "softmax"):
            return self.named(plain)
        return plain

    def with_softmax_named(self, node: Node) -> Node:
        """A loss stays as it was written, but for this: each entry of a softmax rests on all the others."""
        node = node.map(self.with_softmax_named)
        if not is_call(node, "softmax") or not self.moves(node):
            return node
        return self.named(node.map(self.layer) if node.args[0].args else node)

    def letters(self) -> dict[Node, Node]:
        """z for the layers. A unit takes its layer's number, and any other part the next that is free."""
        z, h = self.spec.fresh("z u s t"), self.spec.fresh("h a g q")
        numbers = {layer: str(k) if self.layers[1:] else "" for k, layer in enumerate(self.layers, 1)}
        letters = {layer: z + number for layer, number in numbers.items()}
        for formula, name in self.parts.items():
            if self.is_unit(formula) and h + numbers[formula.args[0]] not in letters.values():
                letters[name] = h + numbers[formula.args[0]]
        free = (f"{h}{k}" for k in count(1) if f"{h}{k}" not in letters.values())
        for name in self.parts.values():
            if name not in letters:
                letters[name] = next(free)
        return {name: name._replace(text=letter) for name, letter in letters.items()}

    def program(self) -> Program:
        own = self.spec.model.definitions
        for name, formula in own.items():
            formula = _with_softmax(formula, own)
            self.definitions[name] = self.inside(formula, formula)
        loss = tree.data(self.spec.fresh("L F G"))
        self.definitions[loss] = self.with_softmax_named(_with_softmax(self.spec.loss, own))
        return Program(self.definitions).renamed(self.letters()).needed_for(loss, self.spec.model.output)


@per_problem
def textbook(spec: Spec) -> Program:
    """The loss on one example, as a program that ends in it.

    >>> from derive.formula.printing import program_text
    >>> from derive.formula.spec import specify
    >>> program_text(textbook(specify("w @ tanh(W @ x)")))
    'z = W @ x; h = tanh(z); yhat = w @ h; L = (yhat - y)^2/2'
    """
    return _Textbook(spec).program()
