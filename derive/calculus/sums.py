"""The cost and its derivatives as ordinary SymPy, with `Sum` over a symbolic m."""

from itertools import combinations_with_replacement

import sympy as sp

from derive.calculus.array_hessian import array_hessian
from derive.calculus.derivation import derivation, loss_hessian, penalty_hessian, penalty_slopes
from derive.calculus.entries import AllEntries, array_of, indices_of, letters_in
from derive.calculus.hessian import features, in_parameters
from derive.formula import tree
from derive.formula.arrays import shape
from derive.formula.names import fresh
from derive.formula.program import Program
from derive.formula.spec import Spec
from derive.formula.special import Select
from derive.formula.symbolic import Datum, combine
from derive.formula.tree import Node


def _is_step(part: sp.Expr) -> bool:
    """A number, or a multiple of a unit step."""
    return part.is_number or isinstance(part.as_coeff_Mul()[1], sp.Heaviside)


def _standard(select: Select) -> sp.Expr:
    """`Sum` multiplies out every `Piecewise` in it, so steps and ramps are written without one."""
    test, above, below = select.args
    if sp.expand_mul(above - below - test) == 0:
        return sp.Max(above, below, evaluate=False)
    if sp.expand_mul(below - above - test) == 0:
        return sp.Min(above, below, evaluate=False)
    if above == test and below == sp.Max(-test, 0, evaluate=False):
        return sp.Abs(test)
    if _is_step(above) and _is_step(below):
        return below + (above - below) * sp.Heaviside(test, 0)
    return sp.Piecewise((above, test > 0), (below, True))


def _ordinary(expr: sp.Expr, i: sp.Symbol) -> sp.Expr:
    """x becomes x[i]. Symbols lose their assumptions, so that `Symbol("w")` and `subs("w", 1)` match them."""
    names = {}
    for name in expr.atoms(sp.Symbol):
        if name.is_integer:  # An index
            continue
        names[name] = sp.IndexedBase(name.name)[i] if isinstance(name, Datum) else sp.Symbol(name.name)
    return expr.xreplace(names).replace(lambda part: isinstance(part, Select), _standard)


def _example(spec: Spec) -> sp.Symbol:
    return sp.Symbol(fresh("i k j", spec.order), integer=True)


def _averaged(spec: Spec, term: sp.Expr, penalty: sp.Expr) -> sp.Expr:
    """(1/m) Σ term + penalty."""
    i, m = _example(spec), sp.Symbol(spec.count)
    if term == 0 or spec.is_plain:
        return _ordinary(term + penalty, i)
    factor, term = term.as_coeff_Mul()
    total = sp.Sum(_ordinary(term, i), (i, spec.first_index, m - 1 + spec.first_index))
    return factor * total / m + _ordinary(penalty, i)


def _indexed(spec: Spec, node: Node) -> sp.Expr:
    """A formula in entries, with x[i, j] and W[j, k] counted as the examples are."""
    first = spec.first_index
    if node.op == "index":
        return sp.Symbol(node.text, integer=True)
    if node.op in ("entry", "data"):
        array, indices = array_of(node), [_indexed(spec, index) for index in indices_of(node)]
        example = [_example(spec)] if array.op == "data" else []
        return sp.IndexedBase(array.text)[*example, *indices]
    args = [_indexed(spec, arg) for arg in node.args]
    if node.op == "delta":
        return sp.KroneckerDelta(*args)
    if node.op == "sum":
        term = args[0].replace(lambda part: isinstance(part, Select), _standard)
        return sp.Sum(term, (_example(spec), first, spec.m - 1 + first))
    if node.op == "over":
        term = args[1].replace(lambda part: isinstance(part, Select), _standard)
        return sp.Sum(term, (args[0], first, sp.Symbol(node.args[0].axes[0]) - 1 + first))
    return combine(node, args)


def _entry(spec: Spec, node: Node | None, program: Program | None = None) -> sp.Expr:
    """Written out in SymPy. An array gives its entry at j, or at j and k."""
    if node is None or not spec.arrays:
        return spec.meaning(node, program)
    entries = AllEntries(spec)
    return _indexed(spec, entries.of(spec.written_out(node, program), entries.indices(shape(node))))


def cost(spec: Spec) -> sp.Expr:
    return _averaged(spec, _entry(spec, spec.loss), _entry(spec, spec.penalty))


def gradient(spec: Spec) -> dict[str, sp.Expr]:
    """
    >>> from derive.formula.spec import specify
    >>> gradient(specify("w*x"))
    {'w': Sum((w*x[i] - y[i])*x[i], (i, 1, m))/m}
    """
    steps, penalty = derivation(spec), penalty_slopes(spec)
    slopes = {}
    for name, penalty_slope in zip(spec.parameters, penalty.outputs, strict=True):
        term = _entry(spec, steps.example_term(name), steps.known)
        slopes[name] = _averaged(spec, term, _entry(spec, penalty_slope, penalty.derivative))
    return slopes


def _hessian_in_entries(spec: Spec) -> sp.ImmutableMatrix:
    """One entry of each block: the row's parameter is at j and k, and the column's at l and p."""
    found, program = array_hessian(spec), derivation(spec).known
    letters = [index.text for index in AllEntries(spec).indices(("",) * 4)]

    def entry(p: Node, q: Node) -> sp.Expr:
        u, v = (tree.entry(r, *map(tree.index, own, r.axes)) for r, own in ((p, letters), (q, letters[2:])))
        formula = found.entry(u, v)
        written = AllEntries(spec, letters_in(formula, u, v)).written_out(formula, program)
        return _ordinary(_indexed(spec, spec.valued(written)), _example(spec))

    return sp.ImmutableMatrix([[entry(p, q) for q in found.parameters] for p in found.parameters])


def hessian(spec: Spec) -> sp.ImmutableMatrix:
    """(1/m) Σ AᵀGA, plus the penalty's Hessian."""
    if spec.arrays:
        return _hessian_in_entries(spec)
    a = features(spec)
    terms = a.T * in_parameters(spec, loss_hessian(spec)) * a
    penalty = penalty_hessian(spec).xreplace(spec.values)
    matrix = sp.zeros(a.cols)
    for j, k in combinations_with_replacement(range(a.cols), 2):
        matrix[j, k] = matrix[k, j] = _averaged(spec, terms[j, k], penalty[j, k])
    return matrix.as_immutable()
