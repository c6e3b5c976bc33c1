"""The last lines of a derivation: use the named quantities, tidy, and use algebra if that is shorter."""

from collections.abc import Callable, Iterator, Mapping
from typing import Literal

import sympy as sp

from derive.calculus.rewrites import like_terms_added, plus_first, sign_inside
from derive.calculus.shortening import Route, shortened
from derive.calculus.tidy import cancels, prune, tidy
from derive.formula import tree
from derive.formula.arrays import is_array_operation
from derive.formula.spec import Spec
from derive.formula.symbolic import from_sympy, to_sympy
from derive.formula.tree import Node

Purpose = Literal["board", "code", "second"]
"""What a line is for. In code, fractions stay apart: over one denominator, their slopes cancel in floats.
Second derivatives in code get no algebra, which would hide the roots that tell where a term is 0."""

_SMALL = 100
"""Algebra on a term of more symbols than this is slow, and fits on no board."""


def _plain_cases(spec: Spec, node: Node) -> Node:
    """(τ − 1)r ≤ τr is 0 ≤ r, and −(τ − 1) is 1 − τ."""
    node = node.map(lambda arg: _plain_cases(spec, arg))
    if node.op == "compare" and node.size() < 30 and all(side.op == "mul" for side in node.args):
        gap = from_sympy(sp.expand_mul(to_sympy(node.args[1]) - to_sympy(node.args[0])), spec.order)
        if gap.size() == 4 and gap.op == "add" and gap.args[1].op == "neg":
            return node._replace(args=(gap.args[1].args[0], gap.args[0]))
    return _plain_condition(node.map(sign_inside)) if node.text == "where" else node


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


def _conditions(line: Node) -> list[Node]:
    return [part for part in line.walk() if part.op == "compare"]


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


def _may_go_by_name(name: Node, formula: Node) -> bool:
    """Not a layer, whose value no step needs, nor xⁿ: xⁿ·log(x) is 0 at x = 0, but only if it can be seen."""
    if formula.op not in ("add", "neg", "mul", "div", "pow") or not formula.names():
        return False
    if formula.size() > _SMALL or any(map(tree.is_slope_name, name.names())):
        return False
    parts = list(formula.walk())
    return not any(is_array_operation(part) or (part.op == "pow" and part.args[1].names()) for part in parts)


def _by_algebra(
    line: Node, names: Mapping[Node, Node], on_one_example: bool, is_factor: bool = False
) -> Iterator[tuple[str, Node]]:
    """Works on what each Σ over the examples holds, and on each part beside one, by itself."""
    if not tree.has_total(line):
        if line.args and line.size() <= _SMALL:
            yield from shortened(line, names if on_one_example else {}, is_factor)
        return
    if is_array_operation(line):
        return
    args, inside = list(line.args), line.op == "sum"
    for k, arg in enumerate(line.args):
        for rule, new in _by_algebra(arg, names, on_one_example or inside, inside):
            args[k] = new
            yield rule, line._replace(args=tuple(args))
    whole = line._replace(args=tuple(args))
    if like_terms_added(whole) != whole:
        yield "collect", like_terms_added(whole)


def _needs_no_line(last: tuple[str, Node], rule: str, new: Node) -> bool:
    """Whether the last line may as well be written as the new one, under its own rule."""
    if rule == "simplify":  # Only signs, brackets or the order have changed.
        return _leaf_count(last[1]) == _leaf_count(new)
    return rule == last[0] and rule in ("factor", "collect", "powers")


def _leaf_count(node: Node) -> int:
    return sum(not part.args for part in node.walk())


def last_lines(
    spec: Spec, line: Node, definitions: Mapping[Node, Node], on_one_example: bool, purpose: Purpose = "board"
) -> list[tuple[str, Node]]:
    """The named quantities belong to an example. In a line about the whole cost, they stay inside Σ.

    >>> from derive.formula.parser import parse
    >>> from derive.formula.printing import formula_text
    >>> from derive.formula.spec import specify
    >>> lines = last_lines(specify(), parse("(1*(1 + z^2) - z*2*z)/(1 + z^2)^2"), {}, True)
    >>> [(rule, formula_text(line)) for rule, line in lines]
    [('simplify', '(1 + z^2 - 2*z^2)/(1 + z^2)^2'), ('collect', '(1 - z^2)/(1 + z^2)^2')]
    """
    lines: Route = []

    def write(rule: str, new: Node) -> None:
        nonlocal line
        if new == line:
            return
        if lines and _needs_no_line(lines[-1], rule, new):
            rule = lines.pop()[0]
        lines.append((rule, new))
        line = new

    quantities = list(definitions.items())[:-1]
    calls = {
        f: name for name, formula in quantities if formula.op == "call" for f in (formula, prune(formula))
    }
    write("by name", line.replace(calls) if on_one_example else _named_in_sums(line, calls))
    write("cancel" if cancels(line) else "simplify", tidy(line))
    cases = _in_scalars(line, lambda scalars: _plain_cases(spec, scalars))
    write("simplify" if _conditions(cases) == _conditions(line) else "condition", cases)
    if purpose == "second":
        return lines
    leaves = set(line.leaves())
    present = ((name, formula) for name, formula in quantities if leaves.issuperset(formula.leaves()))
    names = {name: tidy(formula) for name, formula in present if _may_go_by_name(name, formula)}
    for rule, new in _by_algebra(line, names, on_one_example):
        if purpose == "code" and rule == "common denominator":
            break
        write(rule, tidy(new) if tree.has_total(new) and not cancels(new) else new)
    if line.op == "add" and line.args[-1].op in ("number", "data", "entry"):
        write("simplify", plus_first(line))
    return lines
