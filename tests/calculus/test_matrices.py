"""The Hessian, matrix form, proof and closed form for arrays: the lines of courses, and their values."""

import numpy as np
import pytest
import sympy as sp

from derive import InputError, Problem
from derive.calculus import array_hessian, design, normal_equations
from derive.calculus.differentiation import Chain
from derive.formula import tree
from derive.parts import part
from numeric.errors import CheckError

LAMBDA = {"constants": {"λ": None}}
RIDGE = {"penalty": "λ*norm(theta)^2/(2*m)", **LAMBDA}
ENTROPY = {"loss": "cross-entropy"}
NETWORK = "softmax(W2 @ tanh(W1 @ x + b1) + b2)"


def squeezed(text):
    return "".join(text.replace("⁽ⁱ⁾", "").split())


@pytest.mark.parametrize(
    ("model", "options", "name", "lines"),
    [
        (r"\theta^T x", {}, "hessian", ["(1/m) Σ xⱼ xₖ", "H = (1/m) Σ xxᵀ"]),
        (r"\theta^T x", {}, "matrix-form", ["(1/(2m)) ‖Xθ − y‖²", "∇J = (1/m) Xᵀ(Xθ − y)", "H = (1/m) XᵀX"]),
        (r"\theta^T x", {}, "closed-form", ["XᵀXθ = Xᵀy", "θ = (XᵀX)⁻¹Xᵀy", "linearly independent"]),
        (r"\theta^T x", {}, "proof", ["(1/m) vᵀXᵀXv", "(1/m) ‖Xv‖²", "vᵀHv ≥ 0", "unique exactly when"]),
        (r"\theta^T x", RIDGE, "closed-form", ["θ = (XᵀX + λI)⁻¹Xᵀy"]),
        (r"\theta^T x", RIDGE, "hessian", ["(1/m) Σ xxᵀ + (λ/m) I"]),
        (r"\theta^T x", RIDGE, "proof", ["(1/m) ‖Xv‖² + (λ/m) ‖v‖²", "at most one minimum"]),
        ("w @ x + b", {}, "closed-form", ["b = ȳ − wᵀx̄", "w = (X_cᵀX_c)⁻¹X_cᵀy_c"]),
        ("W @ x + b", {}, "closed-form", ["Wᵀ = (X_cᵀX_c)⁻¹X_cᵀY_c"]),
        ("σ(w^T x + b)", ENTROPY, "hessian", ["H = [(1/m) Σ ŷ(1 − ŷ) xxᵀ, (1/m) Σ ŷ(1 − ŷ) x;"]),
        ("σ(w^T x + b)", ENTROPY, "matrix-form", ["D = diag(ŷ ⊙ (1 − ŷ))", "[(1/m) XᵀDX, (1/m) XᵀD𝟏;"]),
        ("σ(w^T x + b)", ENTROPY, "proof", ["(1/m) Σ ŷ(1 − ŷ)(xᵀv + v₀)²", "ŷ(1 − ŷ) > 0"]),
        ("softmax(W @ x + b)", ENTROPY, "hessian", ["diag(ŷ) − ŷŷᵀ", "(1/m) Σ ŷⱼ(δⱼₗ − ŷₗ) xₖ xₚ"]),
        ("softmax(W @ x + b)", ENTROPY, "proof", ["vᵀ(diag(ŷ) − ŷŷᵀ)v", "Σⱼ ŷⱼ(vⱼ − v̄)²", "never unique"]),
        ("w1*x + w2*x^2 + b", {}, "matrix-form", ["θ = [w₁; w₂; b]", "[x, x², 1]", "H = (1/m) XᵀX"]),
        ("w @ x + b", {"loss": "hinge"}, "matrix-form", ["away from the kinks", "H = 0"]),
        ("w @ x + b", {"loss": "hinge"}, "proof", ["convex for every data set"]),
        ("sigmoid(w @ x)", {}, "proof", ["Not convex", "above its chord"]),
    ],
)
def test_the_lines_that_courses_end_in(model, options, name, lines):
    shown = squeezed(Problem(model, **options).show(part=name))
    assert "numerically" not in shown
    for line in lines:
        assert squeezed(line).replace("ȳ", "y\N{COMBINING MACRON}") in shown


@pytest.mark.parametrize(
    ("model", "options", "name", "reason"),
    [
        (NETWORK, ENTROPY, "hessian", "not all in one linear layer"),
        ("softmax(tanh(W @ x))", {}, "hessian", "softmax"),
        ("σ(w^T x)", ENTROPY, "closed-form", "not quadratic"),
        ("x^T A x", {}, "closed-form", "one linear part"),
        ("W @ x", {"penalty": "sum(W)^2"}, "closed-form", "several outputs"),
        ("a*exp(k*x)", {}, "matrix-form", "one linear part"),
        ("w @ (tanh(outer(u, x)) @ x)", {}, "matrix-form", "a matrix of its own"),
    ],
)
def test_a_part_that_does_not_apply_says_why(model, options, name, reason):
    with pytest.raises(InputError, match=reason):
        Problem(model, **options).show(part=name)


M, N, K = 9, 4, 2
RANDOM = np.random.default_rng(0)
X, Y, S = RANDOM.normal(size=(M, N)), RANDOM.uniform(0.2, 0.8, (M, K)), RANDOM.uniform(1, 2, M)
SIZES = {"m": M, "n": N, "K": K}
CALLS = {"sum": np.sum, "norm": np.linalg.norm, "outer": np.outer, "sigmoid": lambda u: 1 / (1 + np.exp(-u))}


def sigmoid(u):
    return CALLS["sigmoid"](u)


def value(node, names):
    """A stacked formula in NumPy. In a block matrix, a vector lies along the side that fits."""
    if node.op == "matrix":
        rows = [[np.atleast_1d(value(block, names)) for block in row.args] for row in node.args]
        if len(rows[0]) == 1:
            return np.concatenate([row[0] for row in rows])
        sides = [len(row[k]) for k, row in enumerate(rows)]
        return np.block([[b.reshape(h, -1) for b in row] for h, row in zip(sides, rows, strict=True)])
    args = [value(arg, names) for arg in node.args]
    operations = {
        "number": lambda: float(node.text),
        "ones": lambda: np.ones(SIZES[node.axes[0]]),
        "identity": lambda: np.eye(len(names["x"].T)),
        "add": lambda: sum(args),
        "mul": lambda: np.prod(np.broadcast_arrays(*args), axis=0),
        "neg": lambda: -args[0],
        "div": lambda: args[0] / args[1],
        "pow": lambda: args[0] ** args[1],
        "matmul": lambda: args[0] @ args[1],
        "transpose": lambda: args[0].T,
        "diag": lambda: np.diag(args[0]),
        "inverse": lambda: np.linalg.inv(args[0]),
        "call": lambda: (CALLS.get(node.text) or getattr(np, node.text))(*args),
    }
    return operations[node.op]() if node.op in operations else names[node.text]


def differences(f, theta, step=1e-4):
    """The gradient of f, or its Jacobian."""
    return np.array([f(theta + d) - f(theta - d) for d in step * np.eye(len(theta))]) / (2 * step)


def shown_values(problem, names):
    """Reads the matrix form as a student would: each line gives a value to its left side."""
    for item in part(problem.spec, "matrix-form", None):
        if isinstance(item, Chain):
            lines = [tree.equal(item.left, item.steps[-1].formula)]
        else:
            lines = [n for n in (*item.words, item.formula) if isinstance(n, tree.Node) and n.op == "compare"]
        for left, right in (line.args for line in lines):
            if left.text not in names:
                names[left.text or (len(left.args), left.args[1].text)] = value(right, names)
    return names


@pytest.mark.parametrize(
    ("model", "options", "cost"),
    [
        (
            "exp(dot(w, x) + b)",
            {"loss": "poisson", "penalty": "sum(w*w)/m + 3*b^2"},
            lambda w, b, y: np.mean(np.exp(X @ w + b) - y * (X @ w + b)) + w @ w / M + 3 * b**2,
        ),
        (
            "1/(1 + exp(-(2*(X @ w) - b)))",
            {"loss": "(yhat - y)^2/s", "inputs": ["x", "s"], "penalty": "sum(exp(w))"},
            lambda w, b, y: np.mean((sigmoid(2 * X @ w - b) - y) ** 2 / S) + np.exp(w).sum(),
        ),
        (
            "w @ sin(x) + b*s",
            {"loss": "(yhat - y)^4", "inputs": ["x", "s"], "penalty": "(sum(w) - b)^2"},
            lambda w, b, y: np.mean((np.sin(X) @ w + b * S - y) ** 4) + (w.sum() - b) ** 2,
        ),
    ],
)
def test_the_matrix_form_has_the_values_of_differences(model, options, cost):
    def f(theta):
        return cost(theta[:-1], theta[-1], Y[:, 0])

    theta = np.linspace(-0.3, 0.4, N + 1)
    names = {"x": X, "y": Y[:, 0], "s": S, "m": M, "w": theta[:-1], "b": theta[-1]}
    found = shown_values(Problem(model, **options), names)
    assert found["J"] == pytest.approx(f(theta))
    assert [*found[2, "w"], found[2, "b"]] == pytest.approx(differences(f, theta), abs=1e-5)
    assert found["H"] == pytest.approx(differences(lambda t: differences(f, t), theta), abs=1e-4)


def test_a_problem_in_scalars_has_the_values_of_its_matrix_form():
    x, y, theta = X[:, 0], Y[:, 0], np.array([0.3, -0.2, 0.1])

    def f(t):
        return (
            np.mean(S * (np.tanh(t[0] + t[1] * x + t[2] * x**2 + np.sin(x)) - y) ** 2)
            + t[1] ** 2
            + 3 * t[2] ** 2
        )

    model = "tanh(theta0 + theta1*x + theta2*x^2 + sin(x))"
    problem = Problem(model, "s*(yhat - y)^2", "theta1^2 + 3*theta2^2", inputs=["x", "s"])
    rows = np.column_stack([x**0, x, x**2])
    found = shown_values(problem, {"x": rows, "c": np.sin(x), "y": y, "s": S, "m": M, "theta": theta})
    assert found["J"] == pytest.approx(f(theta))
    assert found["H"] == pytest.approx(differences(lambda t: differences(f, t), theta), abs=1e-4)


def least_squares(columns, targets, weights, ridge):
    """Minimises the mean of weight·error² plus Σ ridge·θ²."""
    roots = np.sqrt(weights / M)[:, None]
    rows = np.vstack([roots * columns, np.diag(np.sqrt(ridge))])
    right = np.vstack([roots * targets.reshape(M, -1), np.zeros((len(ridge), targets.size // M))])
    return np.linalg.lstsq(rows, right, rcond=None)[0].squeeze()


@pytest.mark.parametrize(
    ("model", "options", "y", "targets", "weights", "ridge"),
    [
        ("X @ w + b", {"penalty": "2*norm(w)^2"}, Y[:, 0], Y[:, 0], S**0, [2] * N + [0]),
        ("w @ x + b + 3", {"loss": "(log(y) - yhat)^2/s"}, Y[:, 0], np.log(Y[:, 0]) - 3, 1 / S, [0] * 5),
        ("w @ x + b", {"loss": "(yhat/y - 1)^2", "penalty": "w @ w + b^2/4"}, S, S, S**-2, [1] * N + [1 / 4]),
        ("W @ x + b", {"penalty": "sum(W^2)/m"}, Y, Y, S**0, [1 / M] * N + [0]),
        ("x @ W + b", {"loss": "s*(y - yhat)^2"}, Y, Y, S, [0] * 5),
    ],
)
def test_the_closed_form_is_the_least_squares_solution(model, options, y, targets, weights, ridge):
    options = {"loss": "mse", **options}
    spec = Problem(
        model, **options, inputs=["x", "s"] if "s" in options["loss"].replace("mse", "") else None
    ).spec
    normal = normal_equations.NormalEquations(design.design(spec))
    names = {"x": X, "y": y, "s": S, "m": M}
    for name, formula in normal.names.items():
        names[name.text] = value(formula, names)
    if normal.centring:
        for bar in normal.centring.means:
            names[bar.text] = np.average(names[bar.text[0]], axis=0, weights=weights)
        for name, formula in normal.centring.centred.items():
            names[name.text] = value(formula, names)
        solution = normal.equations.solution
        found = value(solution.result, names)
        names[spec.parameters[0]] = found.T if solution.left.op == "transpose" else found
        found = np.concatenate([found, [value(normal.centring.solution.result, names)]])
    else:
        right = tree.matrix([[side] for side in normal.equations.right])
        found = np.linalg.solve(value(tree.matrix(normal.equations.matrix), names), value(right, names))
    assert found == pytest.approx(least_squares(np.column_stack([X, S**0]), targets, weights, ridge))


def test_the_sympy_hessian_has_one_entry_of_each_block():
    x, y, theta = X[:2, :2], np.eye(3)[:2], np.linspace(-1, 1, 9)

    def f(t):
        z = x @ t[:6].reshape(3, 2).T + t[6:]
        return np.mean(np.log(np.exp(z).sum(axis=1)) - (y * z).sum(axis=1)) + t[:6] @ t[:6]

    expected = differences(lambda t: differences(f, t), theta)
    arrays = {"x": x, "y": y, "W": theta[:6].reshape(3, 2), "b": theta[6:]}
    values = {
        sp.IndexedBase(n)[tuple(k + 1 for k in at)]: a[at]
        for n, a in arrays.items()
        for at in np.ndindex(a.shape)
    }
    hessian = Problem("softmax(W @ x + b)", "cross-entropy", "norm(W)^2").hessian
    hessian = hessian.subs({"m": 2, "n": 2, "K": 3})
    for block, at, entry in [
        ((0, 0), (2, 1, 2, 1), (2, 2)),
        ((0, 0), (1, 2, 3, 1), (1, 4)),
        ((1, 0), (3, 1, 1, 2), (8, 1)),
    ]:
        letters = dict(zip(sp.symbols("j k l p", integer=True), at, strict=True))
        assert float(hessian[block].subs(letters).doit().subs(values)) == pytest.approx(
            expected[entry], abs=1e-5
        )


def doubled(work):
    return lambda *args, **options: tree.mul(tree.TWO, work(*args, **options))


@pytest.mark.parametrize(
    ("owner", "function", "name"),
    [
        (array_hessian, "with_diagonals", "hessian"),
        (array_hessian.Hessian, "rate", "hessian"),
        (design.Design, "gram", "matrix-form"),
        (design.Design, "gram", "proof"),
        (normal_equations.NormalEquations, "_penalty_block", "closed-form"),
        (normal_equations, "_at_zero", "closed-form"),
        (normal_equations, "inverse", "closed-form"),
    ],
)
def test_a_wrong_line_is_caught(monkeypatch, owner, function, name):
    wrong = doubled(getattr(owner, function))
    if function == "inverse":
        wrong = lambda matrix: tree.Node("inverse", (tree.mul(tree.TWO, matrix),))  # noqa: E731
    monkeypatch.setattr(owner, function, wrong)
    with pytest.raises(CheckError):
        Problem("z = w @ x + b; yhat = 2*z" if name == "hessian" else "w @ x + b", penalty="norm(w)^2").show(
            part=name
        )
