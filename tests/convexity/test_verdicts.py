import json
import os
from pathlib import Path

import pytest

from derive.convexity import convexity, proved_convex
from derive.convexity.search import find_witness
from derive.formula.spec import specify
from numeric.errors import InputError


def listed_costs():
    for line in (Path(__file__).parent / "costs.txt").read_text().splitlines():
        if not line.startswith("#"):
            fields = [field.strip() for field in line.split("|")]
            name, verdict, model, loss, penalty, target, constants = fields + [""] * (7 - len(fields))
            loss = loss.replace("R", "(yhat - y)").replace("M", "(y*yhat)")
            values = dict(pair.split("=") for pair in constants.split())
            problem = (model or "w*x + b", loss, penalty or None, target or None, values)
            yield pytest.param(problem, verdict == "convex", id=name)


def assert_decided(problem, convex, oracle):
    spec = specify(*problem)
    assert proved_convex(spec) == convex
    if not convex:
        result = convexity(spec)
        assert result.verdict == "not convex"
        assert oracle.witnessed(problem, result.witness.as_json())


@pytest.mark.parametrize(("problem", "convex"), list(listed_costs()))
def test_costs_from_statistics_and_machine_learning_get_the_right_verdict(problem, convex, oracle):
    assert_decided(problem, convex, oracle)


def test_every_reference_cost_gets_the_right_verdict(oracle):
    path = Path(os.environ.get("DERIVE_REFERENCE", "/nonexistent")) / "convexity.json"
    if not path.exists():
        pytest.skip("DERIVE_REFERENCE does not name a folder with convexity.json")
    for case in json.loads(path.read_text()):
        problem = tuple(case[key] for key in ("model", "loss", "penalty", "target", "constants"))
        assert_decided(problem, case["convex"], oracle)


C, N, U = "convex", "not convex", "unknown"


@pytest.mark.parametrize(
    ("loss", "verdicts"),
    [
        ("squared", (C, N, N)),
        ("absolute", (C, N, N)),
        ("huber", (C, N, N)),
        ("quantile", (C, N, N)),
        ("logcosh", (C, N, N)),
        ("hinge", (C, N, N)),
        ("cross-entropy", (U, C, U)),  # Undefined unless 0 < ŷ < 1, and convex where it is defined.
        ("poisson", (U, N, C)),
    ],
)
def test_named_losses_on_linear_sigmoid_and_exp_models(loss, verdicts):
    models = ("w*x + b", "sigmoid(w*x + b)", "exp(w*x + b)")
    assert tuple(convexity(specify(model, loss)).verdict for model in models) == verdicts


def test_a_random_cost_is_never_both_proved_and_refuted(oracle):
    proved = refuted = 0
    for seed in range(48):
        problem = oracle.problem(seed)
        try:
            spec = specify(*problem)
        except InputError:
            continue
        convex, witness = proved_convex(spec), find_witness(spec)
        assert not (convex and witness), problem
        assert not witness or oracle.witnessed(problem, witness.as_json()), problem
        proved, refuted = proved + convex, refuted + bool(witness)
    assert proved >= 10
    assert refuted >= 16
