"""Finds the structure of a model, and names it: once, for the board, the prover and the kernels.

First come the names that a textbook would use: z for a layer, h for a unit. Then each largest part that is
linear in the parameters becomes an *index*. A model with 30 features has one index, so its calculus is done
in one variable: the gradient is φ′(z)·a and the Hessian φ″(z)·aaᵀ, where a holds the features.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import count

import sympy as sp

from derive.calculus.algebra import is_zero
from derive.formula import tree
from derive.formula.program import Program, degree
from derive.formula.spec import Spec, per_problem, require_short
from derive.formula.symbolic import from_sympy, symbol, to_sympy
from derive.formula.tree import YHAT, Node
from numeric.errors import CheckError

_DEEP = 2
"""Where functions are nested deeper than this, each gets a name."""
_LONG = 40
"""A part of a model with more symbols than this gets a name, unless it is a sum."""


def _call_depth(node: Node) -> int:
    return (node.op == "call") + max(map(_call_depth, node.args), default=0)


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
            name = self.parts[node] = tree.data(f"part'{len(self.parts)}")
            self.degrees[name] = degree(node, self.spec.parameters, self.degrees)
            self.definitions[name] = node
        return self.parts[node]

    def is_layer(self, node: Node) -> bool:
        """A sum with a parameter as a term, or as a factor of a term."""
        if node.op != "add":
            return False
        tops = [*node.args, *(arg for term in node.args if term.op in ("mul", "neg") for arg in term.args)]
        return any(top.op == "name" and top.text in self.spec.parameters for top in tops)

    def is_unit(self, node: Node) -> bool:
        return node.op == "call" and len(node.args) == 1 and node.args[0] in self.layers

    def with_layer(self, argument: Node) -> Node:
        """Names a function's argument if it is a layer, leaving out its sign and its fixed factors."""
        if self.is_layer(argument):
            if argument not in self.parts:
                self.layers.append(self.named(argument))
            return self.parts[argument]
        moving = [arg for arg in argument.args if self.moves(arg)]
        scaled = argument.op in ("neg", "mul") or (argument.op == "div" and moving == [argument.args[0]])
        if scaled and len(moving) == 1:
            return argument.map(lambda arg: self.with_layer(arg) if arg in moving else arg)
        return argument

    def inside(self, node: Node, whole: Node) -> Node:
        """`node`, a part of the formula `whole`, with names for its own parts."""
        node = node.map(lambda arg: self.part(arg, whole))
        if node.op == "call" and node.text != "where":
            node = node.map(self.with_layer)
        return node

    def part(self, node: Node, whole: Node) -> Node:
        if not node.args or not self.moves(node):
            return node
        plain = self.inside(node, whole)
        # A unit is named unless it is all that moves, as the sigmoid in 2σ(z) − 1 is.
        unit = self.is_unit(plain) and self.moves(whole.replace({node: tree.ONE}))
        deep = plain.op == "call" and _call_depth(whole) > _DEEP
        long = plain.op not in ("add", "compare") and plain.size() > _LONG
        return self.named(plain) if plain in self.parts or unit or deep or long else plain

    def letters(self) -> dict[Node, Node]:
        """z for the layers. A unit takes its layer's number, and any other part the next that is free."""
        z, h = self.spec.fresh("z u s t"), self.spec.fresh("h a g q")
        numbers = {layer: str(k) if self.layers[1:] else "" for k, layer in enumerate(self.layers, 1)}
        letters = {layer: tree.data(z + number) for layer, number in numbers.items()}
        for formula, name in self.parts.items():
            if self.is_unit(formula) and tree.data(h + numbers[formula.args[0]]) not in letters.values():
                letters[name] = tree.data(h + numbers[formula.args[0]])
        free = (tree.data(f"{h}{k}") for k in count(1) if tree.data(f"{h}{k}") not in letters.values())
        for name in self.parts.values():
            if name not in letters:
                letters[name] = next(free)
        return letters

    def program(self) -> Program:
        for name, formula in self.spec.model.definitions.items():
            self.definitions[name] = self.inside(formula, formula)
        return Program(self.definitions).renamed(self.letters())


@dataclass(frozen=True)
class Index:
    """What is linear in the parameters: Σ feature·parameter + offset. A parameter is one itself."""

    name: Node
    features: dict[sp.Symbol, sp.Expr]
    offset: sp.Expr

    @classmethod
    def of_parameter(cls, parameter: sp.Symbol) -> "Index":
        return cls(tree.name(parameter.name), {parameter: sp.S.One}, sp.S.Zero)

    @property
    def symbol(self) -> sp.Symbol:
        return symbol(self.name)

    @property
    def linear(self) -> sp.Expr:
        return sp.Add(*(parameter * feature for parameter, feature in self.features.items()))


class _Indexer:
    """Lifts the largest linear parts out of one definition after another."""

    def __init__(self, spec: Spec, textbook: Program) -> None:
        self.spec, self.textbook = spec, textbook
        self.degrees = textbook.degrees(spec.parameters)
        self.linear = Program({n: f for n, f in textbook.definitions.items() if self.degrees[n] < 2})
        self.whole: dict[Node, Node] = {}
        self.indices: list[Index] = []
        self.definitions: dict[Node, Node] = {}

    def degree(self, node: Node) -> float:
        """The loss sees ŷ as a whole, whatever it is made of."""
        return degree(node, self.spec.parameters, self.degrees | {YHAT: 2})

    def written_out(self, part: Node) -> Node:
        """A linear part, down to the inputs. Where names have made it grow, like terms are collected."""
        for name, formula in self.linear.needed_for(part).definitions.items():
            if name not in self.whole:
                whole = formula.substitute(self.whole)
                if whole.size() > _LONG * formula.size():
                    require_short(whole.size())
                    whole = from_sympy(sp.expand_mul(to_sympy(whole)), self.spec.order)
                self.whole[name] = whole
        return part.substitute(self.whole)

    def split(self, name: Node, formula: Node) -> Index:
        """Reads off the features, and checks that they add up to the formula again."""
        expr = to_sympy(self.spec.valued(formula))
        terms, features = sp.Add.make_args(expr), {}
        for parameter in self.spec.symbols:
            feature = sp.Add(*(term.diff(parameter) for term in terms if term.has(parameter)))
            if feature != 0:
                features[parameter] = feature
        index = Index(name, features, expr.xreplace(dict.fromkeys(self.spec.symbols, sp.S.Zero)))
        if not is_zero(index.linear + index.offset - expr):
            raise CheckError(f"{expr} is not {index.linear + index.offset}")
        return index

    def index(self, part: Node, name: Node | None = None) -> Node:
        """A linear part in terms of an index: an earlier one if that will do, and else its own."""
        formula = self.written_out(part)
        found = self.split(name or tree.data(f"index'{len(self.indices)}"), formula)
        if len(found.features) < 2 and all(feature.is_number for feature in found.features.values()):
            return formula if found.features else from_sympy(found.offset)  # As in x − μ: μ is the index.
        for earlier in self.indices:
            if earlier.features.keys() == found.features.keys():
                ratio, *others = {found.features[p] / earlier.features[p] for p in found.features}
                if ratio.is_number and not others:
                    return from_sympy(ratio * earlier.symbol + found.offset - ratio * earlier.offset)
        self.indices.append(found)
        self.definitions[found.name] = formula
        return found.name

    def define(self, name: Node) -> Node:
        """Takes in a linear quantity that has a name already, once something that is not linear uses it."""
        if name not in self.definitions:
            formula = self.index(self.textbook.definitions[name], name)
            self.definitions.setdefault(name, formula)
        return name

    def convert(self, node: Node) -> Node:
        if self.degree(node) == 0:
            return node
        if not node.args:
            return self.define(node) if node in self.linear.definitions else node
        moving = [arg for arg in node.args if self.degree(arg)]
        if node.op == "add":
            linear = [term for term in node.args if self.degree(term) < 2]
            if sum(map(self.degree, linear)) < 2:
                return node.map(self.convert)
            rest = [self.convert(term) for term in node.args if term not in linear]
            return tree.add(*rest, self.index(tree.add(*linear)))
        fixed = [self.written_out(arg) for arg in node.args if arg not in moving]
        holds_data = any(leaf.op == "data" for arg in fixed for leaf in arg.leaves())
        if (
            self.degree(node) == 1
            and (holds_data or node.text == "where")
            and moving[0] not in self.definitions
        ):
            return self.index(node)
        return node.map(self.convert)

    def program(self) -> Program:
        for name, formula in self.textbook.definitions.items():
            if self.degrees[name] == 0:
                self.definitions[name] = formula
            elif name == YHAT and self.degrees[name] == 1:
                self.define(name)
            elif self.degrees[name] > 1 or name == self.textbook.output:
                converted = self.convert(formula)
                self.definitions[name] = converted
        z = self.spec.fresh("z u s t")
        new = [index.name for index in self.indices if index.name not in self.textbook.definitions]
        taken = {name.text for name in self.textbook.definitions}
        first = 1 + sum(text.rstrip("0123456789") == z for text in taken)
        letters = {name: tree.data(f"{z}{k}") for k, name in enumerate(new, first)}
        if len(new) == 1 == first:
            letters[new[0]] = tree.data(z)
        self.indices = [Index(letters.get(i.name, i.name), i.features, i.offset) for i in self.indices]
        return Program(self.definitions).renamed(letters)


@dataclass(frozen=True)
class Structure:
    """The loss on one example, as programs that end in it. Constants keep their names."""

    spec: Spec
    textbook: Program
    """With the author's names, and those that a textbook would add."""
    program: Program
    """The same, with each index defined straight from the parameters, and used in their place."""
    indices: tuple[Index, ...]
    """Those that have a name, then the parameters that the rest of the program still uses."""

    @cached_property
    def body(self) -> Program:
        """The program with the indices as its inputs."""
        return self.program.without(index.name for index in self.indices)

    def meaning(self, program: Program, node: Node) -> sp.Expr:
        """Written out in SymPy, down to the data and the indices, each standing for its linear part."""
        expr = self.spec.meaning(node, program.without(index.name for index in self.indices))
        return expr.xreplace({i.symbol: i.symbol + i.offset for i in self.indices})


@per_problem
def structure(spec: Spec) -> Structure:
    """
    >>> from derive.formula.printing import program_text
    >>> from derive.formula.spec import specify
    >>> found = structure(specify("a*tanh(w*x + b)"))
    >>> program_text(found.program)
    'z = w*x + b; h = tanh(z); yhat = a*h; L = (yhat - y)^2/2'
    >>> [(index.name.text, index.features) for index in found.indices]
    [('z', {w: x, b: 1}), ('a', {a: 1})]
    """
    textbook = _Textbook(spec).program().then({tree.data(spec.fresh("L F G")): spec.loss})
    indexer = _Indexer(spec, textbook)
    program = indexer.program()
    users = program.without(index.name for index in indexer.indices).users
    lone = [Index.of_parameter(p) for p in spec.symbols if tree.name(p.name) in users]
    return Structure(spec, textbook, program, (*indexer.indices, *lone))


def is_quadratic(spec: Spec) -> bool:
    """Whether the cost, as written, is a polynomial of degree 2 in the parameters."""
    program = spec.model.map(spec.valued)
    parts = (spec.loss, spec.penalty or tree.ZERO)
    return max(program.degree(spec.valued(part), spec.parameters) for part in parts) == 2
