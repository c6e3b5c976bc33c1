import numpy as np
import pytest

from derive import Problem
from numeric.errors import InputError
from numeric.examples import EXAMPLES, example


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name not in ("fruit", "ring")])
def test_each_example_is_read_whole_and_says_what_it_is(name):
    table = np.loadtxt(EXAMPLES[name].path, delimiter=",", skiprows=1)
    data = example(name, [f"x{j}" for j in range(1, table.shape[1])])
    assert np.array_equal(np.column_stack([*data.inputs, data.y]), table)
    assert data.source == f"built-in example: {EXAMPLES[name].title}"
    assert ("made-up" in data.source) == (name != "engel")


def test_the_raw_houses_are_the_same_houses():
    houses, raw = example("houses", ["x"]), example("houses-raw", ["x"])
    assert np.allclose([*raw.inputs, raw.y], 1000 * np.array([*houses.inputs, houses.y]))


def test_the_exam_classes_overlap():
    data = example("exams", ["x"])
    assert data.inputs[0][data.y == 0].max() > data.inputs[0][data.y == 1].min()


def test_a_model_with_no_input_gets_the_usual_target():
    assert example("houses", []).columns == {"y": "price ($1000s)"}


def test_an_unknown_example_lists_the_known_ones():
    with pytest.raises(InputError, match="houses, houses-raw"):
        example("flats", ["x"])


def test_no_line_parts_the_ring():
    problem = Problem("sigmoid(w @ x + b)", "cross-entropy")
    fit = problem.fit(problem.read("ring"))
    assert fit.classes == ("inside", "outside") and fit.accuracy < 0.7
