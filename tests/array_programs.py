"""Seeded programs of arrays, each with its cost in plain NumPy and its gradient by complex steps."""

import random
from typing import NamedTuple

import numpy as np

SIZES = {"n": 4, "a": 3, "b": 5, "K": 2, "m": 7}

NUMPY = {
    "exp": np.exp,
    "log": np.log,
    "tanh": np.tanh,
    "sin": np.sin,
    "sqrt": np.sqrt,
    "sigmoid": lambda u: 1 / (1 + np.exp(-u)),
    "softplus": lambda u: np.log(1 + np.exp(u)),
    "relu": lambda u: np.where(u.real > 0, u, 0),
    "abs": lambda u: np.where(u.real > 0, u, -u),
    "max": lambda u, v: np.where(np.real(u) >= np.real(v), u, v),
    "softmax": lambda u: np.exp(u) / np.exp(u).sum(),
    "sum": np.sum,
    "norm": lambda u: np.sqrt(np.sum(u * u)),
    "outer": np.outer,
}


class Case(NamedTuple):
    model: str
    loss: str
    penalty: str | None
    target: str
    shapes: dict
    """Of the parameters."""
    outputs: tuple
    """The shape of the prediction."""

    def cost(self, x, y, values):
        def value(text, names):
            return eval(text.replace("^", "**"), dict(NUMPY), names)

        total = 0
        for example, target in zip(x, y, strict=True):
            names = {**values, "x": example, "y": target}
            for line in self.model.split("; "):
                name, formula = line.split(" = ")
                names[name] = value(formula, names)
            total += np.sum(value(self.loss, names))
        return total / len(x) + value(self.penalty or "0", {**values, "m": len(x)})

    def gradient(self, x, y, values):
        slopes = {name: np.zeros(np.shape(array)) for name, array in values.items()}
        for name, slope in slopes.items():
            for at in np.ndindex(slope.shape):
                moved = {key: np.array(array, complex) for key, array in values.items()}
                moved[name][at] += 1e-30j
                slope[at] = np.imag(self.cost(x, y, moved)) / 1e-30
        return slopes

    def sample(self, seed):
        generator, m = np.random.default_rng(seed), SIZES["m"]
        x, y = generator.normal(size=(m, SIZES["n"])), generator.normal(size=(m, *self.outputs))
        if self.target == "class":
            y = np.eye(self.outputs[0])[np.arange(m) % self.outputs[0]]
        if self.target == "binary":
            y = 1.0 * (y > 0)
        return x, y, {name: 0.6 * generator.normal(size=shape) for name, shape in self.shapes.items()}


class _Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.parameters, self.lines = {}, []
        self.vectors = {"x": "n"}

    def parameter(self, letter, *axes):
        """Sometimes one that is in use, which ties the two."""
        old = [name for name, own in self.parameters.items() if own == axes and name[0] == letter]
        if old and self.random.random() < 0.4:
            return self.random.choice(old)
        name = f"{letter}{len(self.parameters) + 1}"
        self.parameters[name] = axes
        return name

    def matrix(self, rows, columns):
        """A product with any of these shows the names in it to be matrices."""
        kinds = [
            lambda: self.parameter("W", rows, columns),
            lambda: self.parameter("W", rows, columns),
            lambda: self.parameter("W", rows, columns),
            lambda: f"{self.parameter('W', columns, rows)}.T",
            lambda: f"({self.parameter('W', rows, 'a')} @ {self.parameter('W', 'a', columns)})",
            lambda: f"tanh({self.parameter('W', rows, columns)})",
            lambda: f"outer({self.parameter('u', rows)}, {self.parameter('u', columns)})",
            lambda: f"sin(outer({self.parameter('u', rows)}, {self.vector(columns, 0)}))",
        ]
        return self.random.choice(kinds)()

    def vector(self, axis, depth):
        known = [name for name, own in self.vectors.items() if own == axis]
        if depth <= 0:
            return self.random.choice(known) if known else f"({self.parameter('W', axis, 'n')} @ x)"
        other = self.random.choice("nab")

        def inner():
            return self.vector(axis, depth - 1)

        kinds = [
            lambda: f"({self.matrix(axis, other)} @ {self.vector(other, depth - 1)})",
            lambda: f"({self.vector(other, depth - 1)} @ {self.parameter('W', other, axis)})",
            lambda: f"({inner()} + {self.parameter('b', axis)})",
            lambda: f"({inner()} {self.random.choice('+-*')} {inner()})",
            lambda: f"({inner()}/(2 + sin({inner()})))",
            lambda: f"({inner()} {self.random.choice('+*')} {self.scalar(depth - 1)})",
            lambda: (
                f"{self.random.choice(['tanh', 'sigmoid', 'relu', 'softplus', 'abs', 'softmax'])}({inner()})"
            ),
            lambda: f"max({inner()}, 0.1 + {inner()})",
            lambda: f"({inner()}^2)",
            lambda: self.named(inner(), axis),
        ]
        return self.random.choice(kinds)()

    def named(self, formula, axis):
        name = f"h{len(self.lines) + 1}"
        self.lines.append(f"{name} = {formula}")
        self.vectors[name] = axis
        return name

    def scalar(self, depth):
        axis = self.random.choice("nab")

        def inner():
            return self.vector(axis, depth - 1)

        kinds = [
            lambda: f"({self.parameter('w', axis)} @ {inner()})",
            lambda: f"({inner()} @ {inner()})",
            lambda: f"({inner()} @ {self.parameter('W', axis, axis)} @ {inner()})",
            lambda: f"norm({inner()} - {self.parameter('b', axis)}){self.random.choice(['', '^2'])}",
            lambda: f"sum({inner()})",
            lambda: f"log(sum(exp({inner()})))",
            lambda: f"({self.parameter('c')}*tanh({self.parameter('w', axis)} @ {inner()}))",
        ]
        return self.random.choice(kinds)()

    def case(self):
        if self.random.random() < 0.5:
            last, outputs = f"{self.scalar(3)} + {self.parameter('c')}", ()
        else:
            last = f"{self.parameter('W', 'K', 'a')} @ {self.vector('a', 3)} + {self.parameter('b', 'K')}"
            outputs = (SIZES["K"],)
        kinds = [
            ("{}", "(yhat - y)^2/2", "real"),
            ("{}", "abs(yhat - y)", "real"),
            ("sigmoid(tanh({}))", "-y*log(yhat) - (1 - y)*log(1 - yhat)", "binary"),
        ]
        if outputs:
            kinds += [("softmax({})", "-sum(y*log(yhat))", "class"), ("{}", "norm(yhat - y)", "real")]
        link, loss, target = self.random.choice(kinds)
        name = self.random.choice(list(self.parameters))
        penalties = [None, f"sum({name}^2)/m", f"norm({name})", f"0.3*sum(abs({name})) + norm({name})^2"]
        model = "; ".join([*self.lines, f"yhat = {link.format(last)}"])
        shapes = {name: tuple(SIZES[axis] for axis in axes) for name, axes in self.parameters.items()}
        return Case(model, loss, self.random.choice(penalties), target, shapes, outputs)


def generated(seed):
    return _Generator(seed).case()


def sizes_for(case, spec):
    """The `sizes` that give each parameter the case's shape."""
    arrays = [name for name in spec.parameters if spec.leaf(name).axes]
    return {name: case.shapes[name][spec.leaf(name).axes.index(spec.arrays.outputs[name])] for name in arrays}
