"""The last lines of a derivation: use the named quantities, cancel, and use algebra if that is shorter."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

import sympy as sp

from derive.calculus.algebra import Unknowns
from derive.calculus.tidy import factors, product, prune, tidy
from derive.formula import tree
from derive.formula.arrays import is_array_operation
from derive.formula.spec import Spec
from derive.formula.symbolic import combine, from_sympy, to_sympy
from derive.formula.tree import YHAT, Node

_SMALL = 70
"""Factoring a line of more symbols than this is slow, and seldom makes it shorter."""


def _is_rational(node: Node) -> bool:
    whole = node.op == "pow" and node.args[1].op == "number" and node.args[1].text in tuple("234")
    return whole or node.op in ("add", "neg", "mul", "div") or not node.args


def _by_algebra(spec: Spec, node: Node, model: Node | None) -> Iterator[Node]:
    """Cancels as a fraction, with each function as an unknown; then again with ŷ for the model's."""
    unknowns = Unknowns()
    trees: dict[sp.Expr, Node] = {}

    def hide(part: Node) -> sp.Expr:
        if _is_rational(part):
            return combine(part, [hide(arg) for arg in part.args])
        meaning = to_sympy(part)
        if part.text == "exp" and 1 / meaning in unknowns.symbols:
            return 1 / unknowns.symbol(1 / meaning)
        trees.setdefault(unknowns.symbol(meaning), part)
        return unknowns.symbol(meaning)

    forms = [hide(node)]
    formula = hide(model) if model and model.size() < _SMALL else sp.S.Zero
    if len(formula.free_symbols) == 1 and formula.free_symbols <= set(trees):
        with suppress(ValueError):
            unknown, value = sp.solve_linear(formula, to_sympy(YHAT), list(formula.free_symbols))
            if unknown in formula.free_symbols:
                forms.append(forms[0].xreplace({unknown: value}))
    for form in forms:
        if len(trees) < 5 and len(form.free_symbols) < 8:
            yield from_sympy(sp.factor(form), spec.order, trees.get)


def _spread(node: Node) -> Node:
    """Takes a sign into the cases or the difference that it multiplies."""
    coefficient, above, below = factors(node)
    for k, factor in enumerate(above if coefficient < 0 else ()):
        if factor.op == "add" and len(factor.args) == 2 and factor.args[1].op == "neg":
            flipped = factor._replace(
                args=(factor.args[1].args[0], factor.args[1]._replace(args=factor.args[:1]))
            )
            return product(-coefficient, [*above[:k], flipped, *above[k + 1 :]], below)
    return node


def _plain_cases(spec: Spec, node: Node) -> Node:
    """(τ − 1)r ≤ τr is 0 ≤ r, and −(τ − 1) is 1 − τ."""
    node = node.map(lambda arg: _plain_cases(spec, arg))
    if node.op == "compare" and node.size() < 30 and all(side.op == "mul" for side in node.args):
        gap = from_sympy(sp.expand_mul(to_sympy(node.args[1]) - to_sympy(node.args[0])), spec.order)
        if gap.size() == 4 and gap.op == "add" and gap.args[1].op == "neg":
            return node._replace(args=(gap.args[1].args[0], gap.args[0]))
    return _plain_condition(node.map(_spread)) if node.text == "where" else node


def _plain_condition(cases: Node) -> Node:
    """{0 if 1 − u ≤ 0; v otherwise} is {v if u < 1; 0 otherwise}."""
    condition, first, second = cases.args
    (gap, zero), sign = condition.args, condition.text
    if first != tree.ZERO or second.text == "where" or sign != "<=" or zero != tree.ZERO:
        return cases
    condition = tree.compare(gap, ">", zero)
    if gap.op == "neg":
        condition = tree.compare(gap.args[0], "<", zero)
    elif gap.op == "add" and len(gap.args) == 2 and gap.args[1].op == "neg":
        condition = tree.compare(gap.args[1].args[0], "<", gap.args[0])
    return tree.call("where", condition, second, first)


def _named_in_sums(node: Node, labels: Mapping[Node, Node]) -> Node:
    if node.op == "sum":
        return node.replace(labels)
    return node.map(lambda arg: _named_in_sums(arg, labels))


def _in_scalars(node: Node, change: Callable[[Node], Node]) -> Node:
    """Applies scalar algebra, to which each entry, Σ or product of arrays is one unknown."""
    names: dict[Node, Node] = {}

    def hidden(part: Node) -> Node:
        if part.op in ("entry", "delta", "over") or is_array_operation(part):
            return names.setdefault(part, tree.data(f"unknown'{len(names):03}"))
        return part.map(hidden)

    return change(hidden(node)).substitute({name: part for part, name in names.items()})


def factored(spec: Spec, node: Node) -> Node:
    """As one fraction in lowest terms, in factors."""
    return _in_scalars(node, lambda line: _spread(next(_by_algebra(spec, line, None))))


def _cleared(node: Node) -> Node | None:
    """Multiplies into a bracket, if that cancels every denominator in it: (a/u + b/v)·uv is av + bu."""
    coefficient, above, below = factors(node)
    for k, bracket in enumerate(above):
        rest = [*above[:k], *above[k + 1 :]]
        if bracket.op != "add" or below:
            continue
        denominators = [factor for part in bracket.args for factor in factors(part)[2]]
        if denominators and set(denominators) <= set(rest):
            shared = [factor for factor in rest if factor not in denominators]
            parts = (product(*factors(tree.mul(part, *dict.fromkeys(denominators)))) for part in bracket.args)
            if len(shared) + len(set(denominators)) == len(rest):
                return product(coefficient, [tree.add(*parts), *shared], [])
    return None


def _plus_first(node: Node) -> Node:
    """−y + ŷ is ŷ − y."""
    if node.op == "add" and [part.op for part in node.args] in (["neg", "data"], ["neg", "entry"]):
        return tree.add(*node.args[::-1])
    return node


def _shortest(spec: Spec, line: Node, model: Node | None) -> Node:
    best = line
    for candidate in map(_spread, _by_algebra(spec, line, model)):
        if candidate.size() < 0.75 * best.size():  # Only a clear gain is worth losing the author's order.
            best = candidate
    return best


def last_lines(
    spec: Spec, line: Node, definitions: Mapping[Node, Node], on_one_example: bool
) -> list[tuple[str, Node]]:
    """The named quantities belong to an example. In a line about the whole cost, they stay inside Σ."""
    labels = {formula: label for label, formula in list(definitions.items())[:-1] if formula.op == "call"}
    named = prune(line).replace(labels) if on_one_example else _named_in_sums(prune(line), labels)
    best, lines = tidy(named), []
    cleared = _cleared(best)
    if cleared:
        if named != prune(line):
            lines.append(("definition", named))
        lines.append(("cancel", cleared))
        line = best = cleared
    best = _in_scalars(best, lambda scalars: _plain_cases(spec, scalars))
    parts = list(best.walk())
    kinds = {part.op for part in parts}
    if definitions and len(parts) < _SMALL and (cleared or "div" in kinds) and "sum" not in kinds:
        model = definitions.get(YHAT) if on_one_example else None
        if model and any(part.axes for part in model.walk()):
            model = None
        best = _in_scalars(best, lambda scalars: _shortest(spec, scalars, model))
    best = _plus_first(best)
    return lines if best == line else [*lines, ("simplify", best)]
