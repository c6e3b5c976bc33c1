"""Finds the structure of a model, and names it: once, for the board, the prover and the kernels.

It starts from the textbook's names, for a model in scalars. Each largest part that is
linear in the parameters becomes an *index*. A model with 30 features has one index, so its calculus is done
in one variable: the gradient is φ′(z)·a and the Hessian φ″(z)·aaᵀ, where a holds the features.
"""

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from derive.calculus.algebra import is_zero
from derive.calculus.textbook import LONG, textbook
from derive.formula import tree
from derive.formula.program import Program, degree
from derive.formula.spec import Spec, per_problem, require_short
from derive.formula.symbolic import from_sympy, symbol, to_sympy
from derive.formula.tree import YHAT, Node
from numeric.errors import CheckError, InputError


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
                if whole.size() > LONG * formula.size():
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
        gap = index.linear + index.offset - expr
        if not (is_zero(gap) or is_zero(sp.expand(sp.radsimp(gap)))):  # The second knows that √2·√2 is 2.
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
    if spec.arrays:
        raise InputError("this is worked out only for a model in scalars, such as w1*x1 + w2*x2 + b.")
    indexer = _Indexer(spec, textbook(spec))
    program = indexer.program()
    users = program.without(index.name for index in indexer.indices).users
    lone = [Index.of_parameter(p) for p in spec.symbols if tree.name(p.name) in users]
    return Structure(spec, indexer.textbook, program, (*indexer.indices, *lone))


def is_quadratic(spec: Spec) -> bool:
    """Whether the cost, as written, is a polynomial of degree 2 in the parameters."""
    program = spec.model.map(spec.valued)
    parts = (spec.loss, spec.penalty or tree.ZERO)
    return max(program.degree(spec.valued(part), spec.parameters) for part in parts) == 2
