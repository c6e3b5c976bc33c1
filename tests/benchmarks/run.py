"""Times the product beside its peers on fresh random data, and prints the manual's tables.

python tests/benchmarks/run.py [descent] [fit] [layers] [rules] [arrays] [process] [growth] [site]
"""

import compileall
import json
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import optax
import peers
from sklearn import datasets
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

from derive import Problem

ROOT = Path(__file__).parents[2]
RNG = np.random.default_rng()
NETWORK = "z1 = W1 @ x + b1; h = tanh(z1); z2 = W2 @ h + b2; yhat = softmax(z2)"
KINDS = {
    "Least-squares": ("{}", "squared", peers.squared, lambda z: z + RNG.normal(size=len(z))),
    "Logistic": (
        "sigmoid({})",
        "cross-entropy",
        peers.logistic,
        lambda z: 1.0 * (z > RNG.logistic(size=len(z))),
    ),
    "Poisson": ("exp({})", "poisson", peers.poisson, lambda z: 1.0 * RNG.poisson(np.exp(z))),
}


def made_up(kind, m, n):
    link, loss, _, noisy = KINDS[kind]
    linear = "w*x + b" if n == 1 else " + ".join(f"w{k}*x{k}" for k in range(1, n + 1)) + " + b"
    x = RNG.normal(size=(m, n))
    y = noisy(x @ RNG.uniform(0.5, 1, n) / n**0.5 + 0.5)
    return Problem(link.format(linear), loss), x[:, 0].copy() if n == 1 else x, y


def timed(*works, budget=1.5):
    """For each, the best time after one warm-up call, and the answer. They take turns, as machines drift."""
    answers, times = [work() for work in works], [[] for _ in works]
    for turn in range(1, 4):
        for work, own in zip(works, times, strict=True):
            own.append(once(work))
            while sum(own) < budget * turn / 3 and len(own) < 70 * turn:
                own.append(once(work))
    return list(zip(map(min, times), answers, strict=True))


def once(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def shown(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def compare(work, ours, rivals, note=""):
    (mine, answer), *results = timed(ours, *rivals.values())
    others = dict(zip(rivals, results, strict=True))
    best, theirs = min(others.values(), key=lambda result: result[0])
    gap = "" if answer is None else f"{np.abs(answer - theirs).max() / np.abs(theirs).max():.0e}"
    times = ", ".join(f"{name} {shown(seconds)}" for name, (seconds, _) in others.items())
    ratio = f"{best / mine:.{1 if best < 20 * mine else 0}f}×"
    print(f"| {work} | {shown(mine)} | {times}{note} | {ratio} | {gap} |", flush=True)


def size(m, n):
    return f"{m:,} rows" + f", {n} features" * (n > 1)


def descent():
    for kind, m, n, steps in [
        ("Least-squares", 10**6, 1, 1000),
        ("Least-squares", 10**4, 1, 1000),
        ("Least-squares", 100, 1, 10_000),
        ("Least-squares", 250_000, 7, 500),
        ("Logistic", 10**6, 1, 100),
        ("Logistic", 200_000, 6, 100),
        ("Logistic", 100, 1, 2000),
        ("Poisson", 300_000, 3, 100),
    ]:
        problem, x, y = made_up(kind, m, n)
        loss = KINDS[kind][2]
        compiled = partial(peers.jax_loop(loss, steps), peers.jnp.asarray(x), peers.jnp.asarray(y), 0.01)
        note = f" (first call {shown(once(compiled))})" if m == 100 else ""
        compare(
            f"{kind} descent, {steps:,} steps, {size(m, n)}",
            lambda problem=problem, x=x, y=y, steps=steps: (
                problem.descend(x, y, alpha=0.01, steps=steps).theta
            ),
            {"NumPy": partial(peers.numpy_loop, loss, x, y, 0.01, steps), "JAX": compiled},
            note,
        )


def fit():
    solvers = ("lbfgs", "newton-cholesky")
    rivals = {
        "Least-squares": {"scikit-learn": LinearRegression()},
        "Logistic": {s: LogisticRegression(C=np.inf, solver=s, tol=1e-8) for s in solvers},
        "Poisson": {s: PoissonRegressor(alpha=0, solver=s, tol=1e-8) for s in solvers},
    }

    def theirs(model, x, y):
        model.fit(x.reshape(len(y), -1), y)
        return np.r_[np.ravel(model.coef_), model.intercept_]

    for kind, m, n in [
        ("Least-squares", 10**6, 1),
        ("Least-squares", 10**6, 10),
        ("Least-squares", 50_000, 30),
        ("Least-squares", 200, 1),
        ("Logistic", 10**6, 1),
        ("Logistic", 10**6, 10),
        ("Logistic", 500, 2),
        ("Poisson", 300_000, 3),
    ]:
        problem, x, y = made_up(kind, m, n)
        others = {name: partial(theirs, model, x, y) for name, model in rivals[kind].items()}
        ours = partial(lambda problem, x, y: problem.fit(x, y).theta, problem, x, y)
        compare(f"{kind} `fit`, {size(m, n)}", ours, others)
        if kind == "Logistic" and m == 10**6:
            loose = {s: partial(theirs, LogisticRegression(C=np.inf, solver=s), x, y) for s in solvers}
            compare("The same, beside the default tolerance", ours, loose)


def classes(m, n, count):
    """Made-up features, and labels that a softmax of them draws."""
    x = RNG.normal(size=(m, n))
    return x, (x @ RNG.normal(size=(n, count)) / n**0.5 * 2 + RNG.gumbel(size=(m, count))).argmax(axis=1)


def drawn(problem, x, y):
    return problem.descend(x[:500], y[:500], steps=0).parameters


def layers():
    for name, model, peer, m, n, count, units, steps in [
        ("Softmax", "softmax(W @ x + b)", peers.softmax, 10**5, 4, 3, 0, 100),
        ("Softmax", "softmax(W @ x + b)", peers.softmax, 10**5, 20, 10, 0, 100),
        ("Softmax", "softmax(W @ x + b)", peers.softmax, 300_000, 9, 6, 0, 50),
        ("Softmax", "softmax(W @ x + b)", peers.softmax, 10**6, 4, 3, 0, 50),
        ("Softmax", "softmax(W @ x + b)", peers.softmax, 10**6, 20, 5, 0, 50),
        ("tanh network", NETWORK, peers.tanh_network, 10**5, 4, 3, 8, 50),
        ("tanh network", NETWORK, peers.tanh_network, 10**5, 20, 5, 32, 50),
        ("ReLU network", NETWORK.replace("tanh", "relu"), peers.relu_network, 10**5, 10, 4, 24, 50),
        ("Regression network", "tanh(W1 @ x + b) @ v + c", peers.regression_network, 10**5, 6, 0, 16, 50),
    ]:
        x, y = classes(m, n, count) if count else made_up("Least-squares", m, n)[1:]
        problem = Problem(
            model, "cross-entropy" if count else "squared", sizes={"W1": units} if units else None
        )
        start = drawn(problem, x, y)
        same = peer, x, np.eye(count)[y] if count else y, list(start.values()), 0.1, steps
        shape = "".join(f", {k} {noun}" for k, noun in ((units, "units"), (count, "classes")) if k)
        run = partial(problem.descend, x, y, alpha=0.1, steps=steps, start=start)
        compare(
            f"{name}, {steps} steps, {size(m, n)}{shape}",
            lambda run=run: run().theta,
            {"NumPy": partial(peers.numpy_arrays, *same), "JAX": peers.jax_arrays(*same)},
        )


def rules():
    for name, optimiser, n in [("momentum", optax.sgd(0.01, 0.9), 1), ("adam", optax.adam(0.01), 1)]:
        problem, x, y = made_up("Least-squares", 10**6, n)
        run = partial(problem.descend, x, y, alpha=0.01, steps=1000, update=name)
        rivals = {"Optax": peers.optax_loop(optimiser, x, y, 1000)}
        compare(
            f"`{name}` on least squares, 1,000 steps, {size(10**6, n)}", lambda run=run: run().theta, rivals
        )
    for kind, method, n, options in [
        ("Least-squares", "fit", 10, {}),
        ("Logistic", "descend", 6, {"alpha": 0.1, "steps": 50}),
    ]:
        written, x, y = made_up(kind, 300_000, n)
        link, loss, *_ = KINDS[kind]
        ours, theirs = (
            partial(lambda work: work().theta, partial(getattr(problem, method), x, y, **options))
            for problem in (Problem(link.format("w @ x + b"), loss), written)
        )
        compare(f"{kind} `{method}` as `w @ x + b`, {size(300_000, n)}", ours, {"written out": theirs})


def arrays():
    problem = Problem("softmax(W @ x + b)", "cross-entropy", "sum(W^2)/(2*m)")

    def theirs(x, y):
        """Its quickest solver here: on raw features, lbfgs needs thousands of steps."""
        model = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(x, y)
        return np.r_[model.coef_.ravel(), model.intercept_]

    def at(solver, x, y):
        model = LogisticRegression(solver=solver, tol=1e-8, max_iter=1000).fit(x, y)
        return np.r_[model.coef_.ravel(), model.intercept_]

    for n, count in [(4, 3), (10, 5), (20, 10)]:
        x, y = classes(10**5, n, count)
        others = {solver: partial(at, solver, x, y) for solver in ("lbfgs", "newton-cg", "newton-cholesky")}
        ours = partial(lambda x, y: problem.fit(x, y).theta, x, y)
        compare(f"Penalised softmax `fit`, {size(10**5, n)}, {count} classes", ours, others)

    for name in ("iris", "wine", "digits"):
        x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        others = {"newton-cholesky": partial(theirs, x, y)}
        ours = partial(lambda x, y: problem.fit(x, y).theta, x, y)
        compare(f"Penalised softmax `fit`, raw {name}", ours, others)

    x, new_x, y, new_y = train_test_split(x, y)
    network = Problem("softmax(W2 @ tanh(W1 @ x + b1) + b2)", "cross-entropy", sizes={"W1": 32})
    rival = MLPClassifier([32], "tanh", max_iter=1000)
    run, model = network.descend(x, y), rival.fit(x, y)
    accuracy = np.mean(run.objective.predict(run.theta, new_x).argmax(axis=1) == new_y)
    compare(
        f"Network of 32 units on raw digits: {accuracy:.1%} of held-out ones",
        lambda: network.descend(x, y) and None,
        {f"`MLPClassifier` ({model.score(new_x, new_y):.1%})": partial(rival.fit, x, y)},
    )


def python(*arguments):
    out = subprocess.run([sys.executable, *arguments], capture_output=True, check=True, cwd=ROOT).stdout
    return peers.flat(json.loads(out)["parameters"].values()) if out.startswith(b"{") else None


def process():
    for package in ("derive", "numeric"):
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        for m in (10**6, 100):
            file = f"{folder}/{m}.csv"
            np.savetxt(
                file,
                np.column_stack(made_up("Least-squares", m, 1)[1:]),
                "%.10g",
                ",",
                header="x,y",
                comments="",
            )
            compare(
                f"`derive fit`, CSV of {m:,} rows, whole process",
                partial(python, "-m", "derive", "fit", "--data", file, "--json"),
                {"pandas and scikit-learn": partial(python, "-c", peers.PANDAS_SCRIPT, file)},
            )
        x, y = 1e3 * np.abs(made_up("Least-squares", 10**6, 1)[1:])
        Path(file).write_text("x,y\n" + "".join(f'{a:.1f},"${b:,.2f}"\n' for a, b in zip(x, y, strict=True)))
        compare(
            "The same, 1,000,000 rows with prices such as `$1,250.00`",
            partial(python, "-m", "derive", "fit", "--data", file, "--json"),
            {"pandas and scikit-learn": partial(python, "-c", peers.PANDAS_SCRIPT, file)},
        )
        x, y = classes(2000, 4, 3)
        np.savetxt(file, np.column_stack([x, y]), "%.10g", ",", header="x1,x2,x3,x4,y", comments="")
        start = {
            name: a.tolist()
            for name, a in drawn(Problem(NETWORK, "cross-entropy", sizes={"W1": 16}), x, y).items()
        }
        words = [NETWORK, "--loss", "cross-entropy", "--size", "W1=16", "--data", file, "--alpha", "0.5"]
        words += [f"--start={name}={json.dumps(value)}" for name, value in start.items()]
        compare(
            "A network from formula to trained, 1,000 steps, 2,000 rows, whole process",
            partial(python, "-m", "derive", "descend", *words, "--steps", "1000", "--json"),
            {"JAX": partial(python, "-c", peers.JAX_SCRIPT, file, json.dumps(start), "1000")},
        )
    show = partial(python, "-m", "derive", "show", NETWORK, "--loss", "cross-entropy")
    compare(
        "`derive show` on a network, whole process",
        show,
        {"`import sympy`": partial(python, "-c", "import sympy")},
    )
    for command in ("show", "convex", "--help"):
        importing = {"`import sympy`": partial(python, "-c", "import sympy")}
        compare(f"`derive {command}`, whole process", partial(python, "-m", "derive", command), importing)


def growth():
    layered = {
        "Softmax": Problem("softmax(W @ x + b)", "cross-entropy", "sum(W^2)/(2*m)"),
        "Network": Problem(NETWORK, "cross-entropy", sizes={"W1": 8}),
    }
    print("\n| Work | 10⁶ rows | 10⁷ rows | Memory beyond the input at 10⁷ |\n| --- | --- | --- | --- |")
    for kind, method, options in [
        ("Least-squares", "descend", {"alpha": 0.01, "steps": 1000}),
        ("Least-squares", "fit", {}),
        ("Logistic", "descend", {"alpha": 0.01, "steps": 20}),
        ("Logistic", "fit", {}),
        ("Softmax", "descend", {"alpha": 0.1, "steps": 20}),
        ("Softmax", "fit", {}),
        ("Network", "descend", {"alpha": 0.1, "steps": 10}),
    ]:
        times = []
        for m in (10**6, 10**7):
            problem, x, y = (layered[kind], *classes(m, 4, 3)) if kind in layered else made_up(kind, m, 1)
            times.append(timed(work := partial(getattr(problem, method), x, y, **options))[0][0])
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        steps = f", {options['steps']:,} steps" if options else ""
        print(f"| {kind} `{method}`{steps} | {shown(times[0])} | {shown(times[1])} | {peak / 1e6:.0f} MB |")
    x = RNG.uniform(-3, 3, 500)
    network = Problem(" + ".join(f"v{k}*tanh(w{k}*x + b{k})" for k in range(1, 9)) + " + c")
    print("\n| First call | Derive | Prove or refute | Fit |\n| --- | --- | --- | --- |")
    for name, (problem, *data) in {
        "Least squares, 31 features, 10,000 rows": made_up("Least-squares", 10_000, 31),
        "Logistic, 30 features, 10,000 rows": made_up("Logistic", 10_000, 30),
        "Network of 25 parameters, 500 rows": (network, x, np.sin(2 * x) + 0.1 * RNG.normal(size=500)),
    }.items():
        times = map(once, (problem.show, problem.convexity, partial(problem.fit, *data)))
        print(f"| {name} | {' | '.join(map(shown, times))} |")


def site():
    print("\n| Build | Time |\n| --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, command in {
            "`mkdocs build`, cold": ("-m", "mkdocs", "build", "--strict", "-q", "-d", f"{folder}/site"),
            "`derive site`": ("-m", "derive", "site", "--out", f"{folder}/report"),
        }.items():
            print(f"| {name} | {shown(once(partial(python, *command)))} |")


if __name__ == "__main__":
    print(
        "| Work | Ours | Beside | Speed-up on the best | Answers differ by |\n| --- | --- | --- | --- | --- |"
    )
    for part in (descent, fit, layers, rules, arrays, process, growth, site):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
