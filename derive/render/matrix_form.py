"""What to say about least squares as matrices."""

import sympy as sp

from derive.calculus.matrix_form import CHECKED_FEATURES, CHECKED_ROWS, MatrixForm, Obstacle
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.symbolic import from_sympy
from derive.formula.tree import Node, Statement, say
from derive.render.hessian import hessian_name

OBSTACLES = {
    Obstacle.NOT_LINEAR: "the model is not linear in its parameters",
    Obstacle.OFFSET: "the model has a term with no parameter in it",
    Obstacle.OTHER_LOSS: "the loss does not multiply out to (yhat - y)^2/2",
    Obstacle.PENALTY: "the cost has a penalty",
}


def _node(expr: sp.MatrixExpr) -> Node:
    if isinstance(expr, sp.MatrixSymbol):
        return tree.name(expr.name)
    if isinstance(expr, sp.Transpose):
        return tree.transpose(_node(expr.arg))
    if isinstance(expr, sp.MatAdd):
        return tree.add(*sorted(map(_node, expr.args), key=lambda term: term.op == "neg"))
    scale, matrices = expr.as_coeff_matrices()
    factors = [_node(matrix) for matrix in matrices]
    if scale == 1:
        return tree.mul(*factors)
    if scale == -1:
        return tree.neg(tree.mul(*factors))
    return tree.mul(from_sympy(scale), *factors)


def statements(spec: Spec, form: MatrixForm) -> list[Statement]:
    cost, count = tree.name(spec.cost_name), {tree.name("m"): tree.name(spec.count)}
    lines = {cost: form.cost, tree.mul(tree.name("∇"), cost): form.gradient, hessian_name(spec): form.hessian}
    sizes = f"{' and '.join(map(str, CHECKED_FEATURES))} features and any {CHECKED_ROWS} examples"
    return [
        *(say(formula=tree.equal(left, _node(right).replace(count))) for left, right in lines.items()),
        say(f"✓ Each entry equals the step-by-step derivation's, for {sizes}."),
    ]
