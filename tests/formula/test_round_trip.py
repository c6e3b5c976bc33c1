"""A model that is printed, as text or as TeX, is read back as the same model."""

import random

import mpmath as mp
import pytest
from oracle import evaluate

from derive import InputError
from derive.formula import tree
from derive.formula.names import split
from derive.formula.printing import formula_text
from derive.formula.spec import specify
from derive.formula.unrolled import unrolled
from derive.render.tex import Tex
from derive.render.text import Text

NAMES = [
    "a",
    "b",
    "c",
    "g",
    "A",
    "T",
    "e",
    "theta0",
    "w_1",
    "w2",
    "vmax",
    "K_m",
    "sigma",
    "norm",
    "learning_rate",
    "x",
    "x",
    "x",
    "pi",
    "2",
    "0.5",
    "3e-2",
]
SCALARS = ["{}*{}", "{}*{}*{}", "({})*({})", "({})/({})", "(1*{})^({})", "({})^2", "{} + {}", "{} - ({})"]
SCALARS += ["-({})", "max({}, {})", "where({} <= {}, {}, b)", "where(x > a, {}, where(x != b, {}, {}))"]
SCALARS += [
    f"{f}({{}})" for f in ["abs", "sigmoid", "sqrt", "exp", "atan", "log2", "asin", "tan", "relu", "sign"]
]

# {s} is a scalar and {v} a vector. The matrices are square, so that every shape fits.
ARRAYS = {
    "s": ["w @ ({v})", "({v}) @ ({v})", "sum(tanh({v}))", "norm({v})", "norm({v})^2", "({v}) @ M @ ({v})"],
    "v": ["W1 @ ({v})", "Wout @ ({v})", "({v}) @ U", "M^T @ ({v})", "(M + W1) @ ({v})", "M @ W1 @ ({v})"],
}
ARRAYS["s"] += ["({s})*({s})", "{s} + c", "sigmoid({s})", "({s})/({s})", "A*({s})", "exp(-({s}))"]
ARRAYS["v"] += ["tanh({v})", "softmax({v})", "({v})*({v})", "({s})*({v})", "({v})*({s})", "{v} + b1"]
ARRAYS["v"] += ["{v} - ({v})", "({v})^2", "({v})/({s})", "outer({v}, {v}) @ x", "{v} + B"]


def scalar(rng, names, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(names)
    return rng.choice(SCALARS).format(*(scalar(rng, names, depth - 1) for _ in range(3)))


def array(rng, kind, vectors, depth):
    if depth == 0 or rng.random() < 0.1:
        return rng.choice(vectors if kind == "v" else ["a", "A", "2", "w @ x"])
    text = rng.choice(ARRAYS[kind])
    for inner in "sv":
        while f"{{{inner}}}" in text:
            text = text.replace(f"{{{inner}}}", array(rng, inner, vectors, depth - 1), 1)
    return text


def scalar_model(rng):
    if rng.random() < 0.3:
        return f"z = {scalar(rng, NAMES, 2)}; ({scalar(rng, [*NAMES, 'z', 'z'], 2)})*z"
    return scalar(rng, NAMES, 3)


def array_model(rng):
    kind = rng.choice("sv")
    if rng.random() < 0.3:
        return f"h = {array(rng, 'v', ['x'], 2)}; {array(rng, kind, ['x', 'h', 'h'], 2)}"
    return array(rng, kind, ["x"], 3)


def printed(spec):
    lines = [tree.equal(name, formula) for name, formula in spec.model.definitions.items()]
    return "; ".join(map(Text(spec), lines)), r" \\ ".join(map(Tex(spec).tex, lines))


def values(spec):
    """Of each definition, at a point that rests only on how the names look."""
    if spec.arrays:
        spec = unrolled(spec, dict.fromkeys(spec.arrays.axes, 2))
    known = {name: random.Random(str(split(name))).uniform(0.3, 0.9) for name in spec.order}
    found = []
    for name, formula in spec.model.definitions.items():
        leaves = [leaf for leaf in formula.leaves() if leaf.text != "pi"]
        text = formula_text(formula.substitute({leaf: tree.name(f"v{k}") for k, leaf in enumerate(leaves)}))
        try:
            value = evaluate(text, **{f"v{k}": known[leaf.text] for k, leaf in enumerate(leaves)})
            known[name.text] = float(mp.re(value))
        except (ArithmeticError, TypeError):
            known[name.text] = 0.5
        found.append(known[name.text])
    return found


def ranks(spec):
    return {split(name): len(spec.leaf(name).axes) for name in (*spec.parameters, *spec.inputs)}


@pytest.mark.parametrize("generate", [scalar_model, array_model])
def test_a_printed_model_is_read_back(generate):
    rng, compared = random.Random(0), 0
    for _ in range(300):
        model = generate(rng)
        try:
            spec = specify(model)
        except InputError:
            continue
        for text in printed(spec):
            again = specify(text)
            assert ranks(again) == ranks(spec), (model, text)
            assert values(again) == pytest.approx(values(spec), nan_ok=True), (model, text)
        compared += 1
    assert compared > 120


@pytest.mark.parametrize(
    ("model", "text"),
    [
        ("w*x + b", "ŷ = wx + b"),
        ("a*b*x + x*c", "ŷ = a·bx + x·c"),
        ("w @ x + b", "ŷ = wᵀx + b"),
        ("softmax(W1 @ x + b1)", "ŷ = softmax(W₁x + b₁)"),
        ("sigmoid(x/sigma)", "ŷ = sigmoid(x/σ)"),
    ],
)
def test_the_text_is_a_lecturers(model, text):
    assert printed(specify(model))[0] == text
