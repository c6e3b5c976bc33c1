"""What kind of function the cost is of its parameters, judged on the formulas as written."""

from collections.abc import Iterator

from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.spec import Spec
from derive.formula.symbolic import to_sympy
from derive.formula.tree import Node


def _moves(spec: Spec, node: Node) -> bool:
    return any(name in spec.parameters or name == "yhat" for name in node.names())


def _moving_parts(spec: Spec) -> Iterator[Node]:
    for formula in (spec.model, spec.loss, spec.penalty or tree.ZERO):
        yield from (node for node in spec.valued(formula).walk() if node.args and _moves(spec, node))


def _is_root(node: Node) -> bool:
    """A fractional power of something that reaches 0 and turns back, as in a norm."""
    if node.op == "pow":
        exponent = to_sympy(node.args[1])
        if not exponent.is_number or exponent.is_Integer or not 0 < exponent < 1:
            return False
    elif node.text != "sqrt":
        return False
    size = tree.power(tree.name("size'"), tree.number(2))
    inside = to_sympy(node.args[0].replace({p: size for p in node.walk() if p.text in ("abs", "relu")}))
    return bool(inside.is_nonnegative and not inside.is_positive)


def _is_kink(spec: Spec, node: Node) -> bool:
    if node.text == "where":
        return _moves(spec, node.args[0])
    return bool(node.op == "call" and FUNCTIONS[node.text].kink) or _is_root(node)


def has_kink(spec: Spec) -> bool:
    """Whether the gradient may jump."""
    return any(_is_kink(spec, node) for node in _moving_parts(spec))


def _keeps_polynomials(spec: Spec, node: Node) -> bool:
    if node.op == "div":
        return not _moves(spec, node.args[1])
    if node.op == "pow":
        exponent = to_sympy(node.args[1])
        return bool(exponent.is_Integer and exponent >= 0)
    return node.op != "call" or node.text in ("abs", "relu", "max", "min", "where")


def has_no_tails(spec: Spec) -> bool:
    """Whether it is made of polynomials, kinks and norms. None flattens for ever: what looks level is."""
    return all(_keeps_polynomials(spec, node) or _is_root(node) for node in _moving_parts(spec))
