"""The search for a witness. Floats only suggest; `Witness.confirmed` decides.

A trial is a row of numbers: the inputs, y, m, the midpoint, and the step from it to either end.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, reduce
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from derive.convexity.lemmas import CASES, ROOT
from derive.convexity.ranges import template
from derive.convexity.witness import Witness
from derive.formula import tree
from derive.formula.functions import FUNCTIONS, Function
from derive.formula.spec import Spec
from derive.formula.tree import YHAT, Node

Array = NDArray[np.float64]

_SIMPLE = np.array([0, 1, -1, 2, -2, 3, -3, 4, -4, 0.5, -0.5, 5, -5, 10, -10])
_COUNTS = np.array([1, 2, 10, 100, 1e4, 1e8])
_DIGITS = 12
_OPERATIONS: dict[str, Any] = {
    "add": np.add, "mul": np.multiply, "div": np.divide, "pow": np.power, "compare": np.subtract,
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal,
    "=": np.equal, "!=": np.not_equal,
}  # fmt: skip


@cache
def _numeric(function: Function) -> Callable[..., Array]:
    symbols, meaning = template(function)
    table: dict[str, Any] = {ROOT: np.sqrt}
    table["Select"] = lambda t, a, b: np.where(np.isnan(t), t, np.where(t > 0, a, b))
    for name in {type(part).__name__ for part in meaning.atoms(sp.Function)} - set(table):
        table[name] = getattr(np, name, None) or np.vectorize(_total(getattr(math, name, None)), "d")
    return sp.lambdify(symbols, meaning, [table, "math"])


def _total(function: Any) -> Callable[..., float]:
    def value(*args: float) -> float:
        try:
            return function(*args)
        except (ArithmeticError, TypeError, ValueError):
            return math.nan

    return value


def _rounded(values: Array, digits: int | Array) -> Array:
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.where(values == 0, 1, abs(values)))))
    return np.round(values * scale) / scale


def _length(values: Array) -> Array:
    """Roughly how much there is to read in each number."""
    digits = sum(abs(_rounded(values, n) - values) > 1e-14 * abs(values) for n in range(1, _DIGITS))
    return np.where(values == 0, 0, 1 + 2 * digits + abs(np.log2(abs(values))) / 2 + (values < 0) / 8)


class _Search:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.parts = [
            spec.valued(part)
            for part in (spec.model.written_out(tree.YHAT), spec.loss, spec.penalty or tree.ZERO)
        ]
        self.counted = spec.count in self.parts[2].names()
        self.leaves = [*map(tree.data, (*spec.inputs, "y")), *map(tree.name, (spec.count, *spec.parameters))]
        self.y, self.n = len(spec.inputs), len(spec.parameters)
        self.middle, self.step = slice(self.y + 2, -self.n), slice(-self.n, None)
        self.size = sum(part.size() for part in self.parts) + 2 * len(self.leaves)
        self.rows = max(50, min(4000, 1_000_000 // self.size))
        self.random = np.random.RandomState(0)  # Its stream is frozen across NumPy's versions.
        numbers = {float(n.text) for part in self.parts for n in part.walk() if n.op == "number"}
        self.numbers = np.array(sorted(numbers | {1.0}))

    def evaluate(self, trials: Array, ts: Array, shake: float = 0) -> tuple[Array, dict[Node, Array]]:
        """J, and each of its parts, at middle + t·step. `shake` exaggerates the rounding errors."""
        columns = [trials[:, [k]] for k in range(self.y + 2)]
        columns += [trials[:, [k - self.n]] + ts * trials[:, [k]] for k in range(-self.n, 0)]
        values = {tree.name("pi"): np.array(np.pi), **dict(zip(self.leaves, columns, strict=True))}

        def value(node: Node) -> Array:
            if node not in values:
                values[node] = compute(node, [value(arg) for arg in node.args])
            return values[node]

        def compute(node: Node, args: list[Array]) -> Array:
            if node.op == "number":
                return np.array(float(node.text))
            if node.op == "neg":
                return -args[0]
            if node.text == CASES:
                chosen = np.where(_OPERATIONS[node.args[0].text](args[0], 0), *args[1:])
                return np.where(np.isnan(args[0]), np.nan, chosen)
            if node.op == "call":
                result = _numeric(FUNCTIONS[node.text])(*args)
            else:
                result = reduce(_OPERATIONS[node.op], args)
            if shake and node.op in ("call", "pow", "div"):
                return result * (1 + shake * self.random.uniform(-1, 1, np.shape(result)))
            return result

        values[YHAT] = value(self.parts[0])
        cost = value(self.parts[1]) + value(self.parts[2])
        return np.broadcast_to(cost, (len(trials), ts.shape[-1])), values

    def promising(self, trials: Array) -> Array:
        """Those that are allowed, and whose midpoint is above the chord by more than rounding."""
        allowed, ts = self.spec.domain.holds, np.array([-1.0, 0, 1])
        trials = trials[np.isfinite(trials).all(1) & (allowed(trials[:, self.y]) if allowed else True)]
        cost = self.evaluate(trials, ts)[0]
        gap = cost[:, 1] - (cost[:, 0] + cost[:, 2]) / 2
        keep = np.flatnonzero(gap > 1e-14 * abs(cost).max(1))[: self.rows]
        noise = abs(self.evaluate(trials[keep], ts, 1e-14)[0] - cost[keep]).max(1)
        return trials[keep[gap[keep] > 20 * noise]]

    def flaws(self, trials: Array) -> Array:
        """Low for short numbers and a curve that stands plainly above its whole chord."""
        ts = np.linspace(-1, 1, 13)
        cost = self.evaluate(trials, ts)[0]
        above = cost - (cost[:, :1] * (1 - ts) + cost[:, -1:] * (1 + ts)) / 2
        plain = np.minimum(above[:, 6] / np.ptp(cost, axis=1), 0.3)
        dips = np.clip(-above.min(1) / above[:, 6], 0, 1)
        faint = np.log10(1 + abs(cost).max(1) / above[:, 6] + 0.1 / above[:, 6] + abs(cost).max(1) / 100)
        flaw = np.nan_to_num(-3 * np.log2(plain) + 6 * dips + faint, nan=200, posinf=200)
        middle, step = trials[:, self.middle], trials[:, self.step]
        shown = np.hstack([trials[:, : self.y + 2], middle - step, middle + step, middle])
        return flaw + _length(shown).sum(1) / 2 + 2 * (trials[:, : self.y] == 0).all(1)

    def polished(self, trial: Array) -> Array:
        """Change one number at a time, for as long as that makes the witness plainer."""
        flaw = self.flaws(trial[None])[0]
        free = np.array([k for k in range(len(trial)) if k != self.y + 1])
        for _ in range(min(150, 200_000 // self.size)):
            ks = free[(trial[free] != 0) | (len(free) < 20)]
            options = [np.full(len(ks), v) for v in _SIMPLE[: 7 if len(ks) < 20 else 2]]
            options += [_rounded(trial[ks], n) for n in (1, 3)] + [trial[ks] * 2]
            trials = np.tile(trial, (len(options) * len(ks) + 3, 1))
            trials[np.arange(len(trials) - 3), np.tile(ks, len(options))] = np.concatenate(options)
            trials[-3:, self.step] *= np.array([[0.1], [2], [10]])
            trials = self.promising(trials)
            flaws = self.flaws(trials)
            if not len(trials) or flaws.min() > flaw - 1e-6:
                break
            trial, flaw = trials[flaws.round(6).argmin()], flaws.min()
        return trial

    def drawn(self, rows: int, decades: int) -> Array:
        """Random trials of simple numbers, spread over some powers of ten. Many numbers are 0."""
        random, shape = self.random, (rows, self.y + 2 + 2 * self.n)
        trials = random.choice(_SIMPLE[1 : None if decades else 7], shape)
        if decades:
            trials = np.where(
                random.rand(*shape) < 0.15, np.sign(trials) * random.choice(self.numbers, shape), trials
            )
            powers = random.randint(-decades, decades + 1, shape) * (random.rand(*shape) < 0.5)
            trials *= 10.0**powers
            trials[:, self.step] *= 10.0 ** random.randint(-decades, 2, (rows, 1))
        kept = random.rand(*shape) < random.choice([0.2, 0.6, 1], (rows, 1))
        kept[:, self.step] &= random.rand(rows, self.n) < random.choice([0, 1], (rows, 1))
        kept[np.arange(rows), random.randint(-self.n, 0, rows)] = True
        trials = np.where(kept, trials, 0)
        domain, y = self.spec.domain, trials[:, self.y]
        if domain.holds:
            other = random.choice(domain.values, rows) if domain.values else np.where(y == 0, 1, abs(y))
            trials[:, self.y] = other if domain.values else np.where(domain.holds(y), y, other)
        trials[:, self.y + 1] = random.choice(_COUNTS, rows) if self.counted else 1
        return trials

    def marks(self, lines: Array) -> Iterator[tuple[NDArray[np.intp], Array]]:
        """Places on the lines, as rows and ts: where J bends least, and where a part of it is 0."""
        half = np.concatenate([np.geomspace(1e-6, 0.1, 20), np.arange(1, 64) / 8, np.geomspace(8, 1e7, 120)])
        ts = np.concatenate([-half[::-1], [0], half])
        cost, parts = self.evaluate(lines, ts)
        rows, grid = np.arange(len(lines)), np.tile(ts, (len(lines), 1))
        for _ in range(3):
            bend = np.diff(np.diff(cost) / np.diff(grid)) / (grid[:, 2:] - grid[:, :-2])
            noise = 1e-13 * abs(cost[:, 1:-1]) / np.diff(grid)[:, 1:] ** 2
            k = np.nan_to_num(bend + noise, nan=np.inf).argmin(1)
            yield rows, grid[rows, k + 1]
            grid = np.linspace(grid[rows, k], grid[rows, k + 2], 17, axis=1)
            cost = self.evaluate(lines, grid)[0]

        def gaps(values: dict[Node, Array]) -> Array:
            found = [values[n] for n in parts if n.op in ("add", "compare")]
            found += [
                values[n.args[0]] - values[n.args[1]] for n in parts if n.op == "call" and len(n.args) == 2
            ]
            return np.stack(np.broadcast_arrays(values[self.leaves[-1]], *found[:200]))

        signs = np.sign(gaps(parts))
        crossings = np.argwhere((signs[..., :-1] * signs[..., 1:] <= 0) & (signs[..., :-1] != 0))
        part, rows, k = self.random.permutation(crossings)[: self.rows // 8].T
        lo, hi, sign = ts[k], ts[k + 1], signs[part, rows, k]
        for _ in range(44):
            t = (lo + hi) / 2
            same = (
                np.sign(gaps(self.evaluate(lines[rows], t[:, None])[1])[part, np.arange(len(t)), 0]) == sign
            )
            lo, hi = np.where(same, t, lo), np.where(same, hi, t)
        yield rows, hi

    def batches(self) -> Iterator[Array]:
        for decades in (0, 1, 1, 2, 3, 8):
            yield self.drawn(self.rows, decades)
        lines = self.drawn(max(4, self.rows // 50), 0)
        widths = np.outer(10.0 ** np.arange(1, -11, -1), [1, 0.3]).ravel()
        for rows, ts in self.marks(lines):
            trials = lines[rows]
            trials[:, self.middle] += ts[:, None] * trials[:, self.step]
            trials = np.repeat(_rounded(trials.round(_DIGITS), _DIGITS - 2), len(widths), axis=0)
            trials[:, self.step] *= np.tile(widths, len(rows))[:, None]
            yield trials
            trials[:, self.middle] += trials[:, self.step] / 2  # A jump shows only from one side.
            yield trials
        yield self.drawn(self.rows, 30)

    def witness(self, trial: Array) -> Witness:
        exact = [Fraction(f"{value:.{_DIGITS}g}") for value in trial]
        ends = list(zip(self.spec.parameters, exact[self.middle], exact[self.step], strict=True))
        example = dict(zip((*self.spec.inputs, "y"), exact, strict=False))
        a, b = sorted([c + side * d for _, c, d in ends] for side in (-1, 1))
        a_named, b_named = (dict(zip(self.spec.parameters, end, strict=True)) for end in (a, b))
        return Witness(example, a_named, b_named, int(exact[self.y + 1]) if self.counted else None, self.spec)


def find_witness(spec: Spec) -> Witness | None:
    """A confirmed witness, if a fixed amount of searching finds one."""
    search = _Search(spec)
    checks = max(3, 12_000 // search.size)
    with np.errstate(all="ignore"):
        for batch in search.batches():
            trials = search.promising(batch)
            for k in np.argsort(search.flaws(trials).round(6), kind="stable")[: min(checks, 6)]:
                checks -= 1
                if (found := search.witness(trials[k])).confirmed():
                    plainer = search.witness(search.polished(trials[k]))
                    return plainer if plainer.confirmed() else found
    return None
