"""The kinks of a cost and the limits of its domain, and where a row stands among them.

A row is one example with one value of the parameters: the inputs, y, m, then θ.
Arrays are written out, so each of their entries has a column, and each entry of a kink is a kink.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from derive.calculus.derivation import derivation
from derive.calculus.textbook import textbook
from derive.check.sizes import Sizes, shape_of
from derive.check.tape import Tape
from derive.convexity.ranges import opposite, requirement
from derive.formula import tree
from derive.formula.arrays import shape
from derive.formula.floats import HOLDS
from derive.formula.functions import FUNCTIONS
from derive.formula.printing import formula_text
from derive.formula.program import Program
from derive.formula.spec import Spec
from derive.formula.special import Select
from derive.formula.symbolic import from_sympy
from derive.formula.tree import Node
from derive.formula.unrolled import Unroller
from numeric.data import Array, Data

Mask = NDArray[np.bool_]

_SATURATED = 6  # Beyond this argument, a plainly written sigmoid or tanh starts to lose digits.


class Kink(NamedTuple):
    call: Node
    condition: Node
    """It holds in one of the two cases."""


class Case(NamedTuple):
    kink: int
    signs: tuple[int, ...]
    """The signs of the kink's gap that belong to this case."""
    words: str


class Survey(NamedTuple):
    """Each array has a line for each row. The first three have a column for each kink."""

    signs: Array
    distance: Array
    """From the kink, relative to the size of the numbers that meet there."""
    influence: Array
    """The share of the cost that would change if the kink took its other case."""
    broken: Mask
    """A column for each limit."""
    usable: Mask
    """The cost and its gradient are defined, and rounding cannot move the row across a kink."""
    strain: Array
    """Above 1, a right but plainly written function may overflow or saturate."""


def _conditions(call: Node) -> Iterator[Node]:
    if call.text == "where":
        yield call.args[0]
        return
    symbols, meaning = FUNCTIONS[call.text].template
    arguments = {tree.name(symbol.name): arg for symbol, arg in zip(symbols, call.args, strict=True)}
    gaps: list[sp.Expr] = []
    for part in sp.preorder_traversal(meaning):
        if isinstance(part, Select) and part.args[0] not in gaps and -part.args[0] not in gaps:
            gaps.append(part.args[0])
    for gap in gaps:
        below = sp.Add(*(-term for term in sp.Add.make_args(gap) if term.could_extract_minus_sign()))
        yield tree.compare(from_sympy(gap + below), ">", from_sympy(below)).replace(arguments)


def _kinks(formulas: Sequence[Node]) -> list[Kink]:
    parts = dict.fromkeys(node for formula in formulas for node in formula.walk())
    calls = [node for node in parts if node.op == "call" and node.text in FUNCTIONS]
    return [Kink(call, condition) for call in calls for condition in _conditions(call)]


def _entries(unroller: Unroller, kink: Kink) -> Iterator[Kink]:
    for at in unroller.positions(shape(kink.call)):
        yield Kink(*(unroller.entry(part, at if shape(part) else ()) for part in kink))


def _formulas(spec: Spec) -> tuple[Program, Node]:
    """The model and the loss. Among arrays they have names for their layers, which are long written out."""
    if not spec.arrays:
        return spec.model, spec.loss
    program = textbook(spec)
    return program.without([program.output]), program.definitions[program.output]


def _exponent(node: Node) -> Node | None:
    """The u of an exp(u) that this node holds, openly or as sigmoid and tanh do."""
    if node.op == "pow" and node.args[1].names():
        return tree.mul(node.args[1], tree.call("log", node.args[0]))
    if node.op == "call" and FUNCTIONS[node.text].template[1].has(sp.exp, sp.erf, HyperbolicFunction):
        return node.args[0]
    return None


class Cases:
    """For arithmetic of one precision. The kinks of the `claimed` formulas are mapped too."""

    def __init__(
        self, spec: Spec, sizes: Sizes, precision: np.finfo[np.floating], claimed: Sequence[Node] = ()
    ) -> None:
        self.spec, self.sizes, self.precision = spec, sizes, precision
        self.eps = float(precision.eps)
        self._margin = 8 * self.eps  # Closer to a border than this, rounding may cross it.
        unroller = Unroller(sizes)
        variables = [entry for name in spec.variables for entry in unroller.entries(spec.leaf(name.text))]
        targets = unroller.entries(spec.leaf("y"))
        self.m = variables.index(targets[-1]) + 1
        self.y = slice(self.m - len(targets), self.m)
        self.theta = slice(self.m + 1, None)
        self.width = len(variables)

        steps, (model, loss) = derivation(spec), _formulas(spec)
        constants = {tree.name(name): value for name, value in spec.constants}
        known = unroller.program(model) if spec.arrays else steps.known.then(model.definitions)
        self.tape = Tape(variables, {**known.definitions, **constants})
        slot = self.tape.slot
        whole = [*model.definitions.values(), loss, spec.penalty or tree.ZERO]
        formulas = [entry for formula in whole for entry in unroller.entries(formula)]
        self._cost = slot(tree.add(*formulas[-2:]))
        # Written out, a gradient in arrays is too long to survey. `ArrayPoint` tells of its rounding.
        slopes = () if spec.arrays else steps.gradient.values()
        self._slopes = [slot(self._on_one_row(chain.result)) for chain in slopes]

        self.kinks: list[Kink] = []
        self.all: list[Case] = []
        for kink in _kinks(whole):
            for entry in _entries(unroller, kink):
                self.all += self._cases(len(self.kinks), entry, kink)
                self.kinks.append(entry)
        if spec.target == "nonnegative":  # Its edge, y = 0, is a case that is easily forgotten.
            self.kinks += [Kink(y, tree.compare(y, ">", tree.ZERO)) for y in targets]
        yours = [entry for kink in _kinks(claimed) for entry in _entries(unroller, kink)]
        self.kinks += [kink for kink in yours if kink not in self.kinks]
        self.gaps = [slot(kink.condition) for kink in self.kinks]

        nodes = list(dict.fromkeys(node for formula in formulas for node in spec.valued(formula).walk()))
        self.numbers = [float(node.text) for node in nodes if node.op == "number"]
        self.numbers += [float(node.text) for term in claimed for node in term.walk() if node.op == "number"]
        exponents = list(filter(None, map(_exponent, nodes)))
        self._exponents = list(map(slot, exponents))
        self._largest_exponent = min(_SATURATED, float(np.log(precision.max)) / 4)
        bound = Node("number", text=str(self._largest_exponent))
        self.limits = [tree.compare(tree.call("abs", u), "<", bound) for u in exponents]
        self.limits += filter(None, (requirement(node, {}) for node in nodes))
        self._limits = list(map(slot, self.limits))

    def _on_one_row(self, node: Node) -> Node:
        """As if all m examples were the same."""
        if node.op == "sum":
            return tree.mul(tree.name(self.spec.count), node.args[0])
        return node.map(self._on_one_row)

    def _cases(self, k: int, entry: Kink, kink: Kink) -> Iterator[Case]:
        """Of one entry of a kink, in the words of the whole."""
        moves = self._moves(self.tape.slot(entry.condition))
        for sign in (kink.condition.text, opposite(kink.condition).text):
            if sign == "=" and moves:  # That is the kink itself, where there is no gradient.
                continue
            condition = formula_text(kink.condition._replace(text=sign))
            yield Case(k, HOLDS[sign], f"{condition} in {formula_text(kink.call)}")

    def rows(self, data: Data, theta: Array) -> Array:
        return np.column_stack([*data.inputs, data.y, np.full(data.m, data.m), np.tile(theta, (data.m, 1))])

    def data(self, rows: Array) -> Data:
        y = rows[:, self.y].reshape(-1, *shape_of(self.spec, self.sizes, "y"))
        return Data(tuple(rows.T[: self.y.start]), y)

    def _values(self, rows: Array) -> dict[int, Array]:
        return self.tape.run(dict(enumerate(rows.T)), self.tape.steps)

    def value(self, slot: int, rows: Array) -> Array:
        values = self.tape.run(dict(enumerate(rows.T)), self.tape.sources[slot])
        return np.broadcast_to(values[slot], len(rows))

    def _influence(self, kink: Kink, values: dict[int, Array], cost_size: Array) -> Array:
        call, gap = self.tape.slot(kink.call), self.tape.slot(kink.condition)
        if kink.call.op == "data" or call not in self.tape.sources[self._cost]:
            return np.ones(())
        if kink.call.text == "where":
            others = [values[self.tape.slot(branch)] for branch in kink.call.args[1:]]
        else:
            others = [values[call] + values[gap], values[call] - values[gap]]
        later = [slot for slot in self.tape.sources[self._cost] - {call} if call in self.tape.sources[slot]]
        costs = [self.tape.run(values | {call: other}, later)[self._cost] for other in others]
        change = np.maximum(*(np.abs(cost - values[self._cost]) for cost in costs))
        change = np.where(np.isnan(change), np.inf, change)
        return np.minimum(np.nan_to_num(change / cost_size), 1)

    def _moves(self, slot: int) -> bool:
        return not self.tape.sources[slot].isdisjoint(range(self.theta.start, self.width))

    def _is_sharp(self, kink: Kink, values: dict[int, Array], errors: dict[int, Array]) -> Array:
        """1 where every way of writing the condition puts a row on its border in the same case.

        At x = 3, x/10 > 0.3 and 0.1*x > 0.3 differ by rounding alone.
        """
        gap = self.tape.slot(kink.condition)
        is_direct = all(
            side.op == "data" or not self.spec.valued(side).names() for side in kink.condition.args
        )
        if is_direct or self._moves(gap) or kink.call.text != "where" or kink.condition.text in ("=", "!="):
            return np.ones(())
        is_exact = np.array(True)
        for slot in self.tape.sources[gap]:
            is_exact = is_exact & (values[slot] * 1024 % 1 == 0)  # A short binary fraction.
        return 1.0 * (is_exact | (errors[gap] == 0))

    def _strain(self, rows: Array, values: dict[int, Array], errors: dict[int, Array]) -> Array:
        saturation = _largest(_table(values, self._exponents, rows)) / self._largest_exponent
        overflow = _largest(_table(values, list(values), rows)) / float(self.precision.max) ** 0.5
        # Rounding may push a row over the edge of the domain.
        domain = self._limits[len(self._exponents) :]
        edge = _largest(self._margin * _table(errors, domain, rows) / _table(values, domain, rows))
        return np.max([saturation, overflow, np.minimum(edge, 10)], axis=0)

    def survey(self, rows: Array) -> Survey:
        values = self._values(rows)
        errors = self.tape.errors(values)
        gaps = _table(values, self.gaps, rows)
        distance = np.abs(gaps) / _table(errors, self.gaps, rows)
        if (gaps == 0).any():
            # A gap that stays 0 as the parameters move, as at x == 1, is no kink for the gradient.
            moved = rows.copy()
            moved[:, self.theta] *= 1 + 1e-6 * np.sqrt(np.arange(1, self.width - self.m))
            stays = _table(self._values(moved), self.gaps, rows) == 0
            sharp = {k: self._is_sharp(kink, values, errors) for k, kink in enumerate(self.kinks)}
            distance = np.where(gaps == 0, stays * _table(sharp, list(sharp), rows), distance)
        distance = np.nan_to_num(distance, nan=1, posinf=1)

        usable = ~np.isnan(_table(values, [self._cost], rows)[:, 0])
        usable &= np.isfinite(_table(errors, self._slopes, rows)).all(axis=1)
        usable &= (distance > self._margin).all(axis=1) & (rows[:, self.theta] != 0).all(axis=1)
        if self.spec.domain.holds:
            usable &= self.spec.domain.holds(rows[:, self.y]).all(axis=1)
        if self.spec.target == "class":
            usable &= np.isin(rows[:, self.y], (0, 1)).all(axis=1) & (rows[:, self.y].sum(axis=1) == 1)

        shares = dict(enumerate(self._influence(kink, values, errors[self._cost]) for kink in self.kinks))
        broken = np.zeros((len(rows), len(self.limits)), bool)
        for k, gap in enumerate(_table(values, self._limits, rows).T):
            broken[:, k] = ~np.isin(np.sign(gap), HOLDS[self.limits[k].text])
        strain = self._strain(rows, values, errors)
        return Survey(np.sign(gaps), distance, _table(shares, list(shares), rows), broken, usable, strain)

    def rounding(self, rows: Array) -> Array:
        """For each parameter, how far rounding may move a right derivative on this data set."""
        values = self._values(rows)
        errors = self.tape.errors(values)
        derived = _table(errors, self._slopes, rows)
        # Another right form may cancel where ours does not: 1 − sigmoid(u) loses a factor exp(u).
        # Even so its error stays near the cost's own, for each unit of the parameter.
        exponent = _largest(_table(values, self._exponents, rows))[:, None]
        of_cost = _table(errors, [self._cost], rows) * (1 + exponent) / np.abs(rows[:, self.theta])
        cancelled = np.nan_to_num(np.fmin(derived * np.expm1(exponent), of_cost), posinf=0)
        return 4 * self.eps * (derived + cancelled).mean(axis=0)  # 4 allows for a longer calculation.


def _table(values: dict[int, Array], slots: Sequence[int], rows: Array) -> Array:
    table = np.empty((len(slots), len(rows)))
    for k, slot in enumerate(slots):
        table[k] = values[slot]
    return table.T


def _largest(table: Array) -> Array:
    return np.fmax.reduce(np.abs(table), axis=1, initial=0)
