"""Predictions, scores, held-out rows and data frames."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy as sp

from derive import InputError, Problem

X, Y = [1, 2, 3, 4], [2, 4, 7, 8]
LOGISTIC = Problem("sigmoid(w*x + b)", "cross-entropy")


@pytest.fixture
def houses():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": range(1, 41), "Size (m2)": rng.uniform(40, 200, 40), "town": ["a", "b"] * 20})
    frame["rooms"] = pd.array(rng.integers(1, 6, 40), "Int64")
    frame["price"] = 3 * frame["Size (m2)"] + 10 * frame.rooms.astype(float) + 50
    return frame.sample(frac=1, random_state=0)


@pytest.mark.parametrize("method", ["fit", "descend"])
def test_a_line_predicts_and_scores(method):
    found = getattr(Problem(), method)(X, Y)
    assert found.predict([5, -2]) == pytest.approx([10.5, -4.2])
    assert np.ndim(found.predict(5)) == 0
    assert found.predict([[5], [6]]).shape == (2,)
    assert found.residuals == pytest.approx([-0.1, -0.2, 0.7, -0.4])
    assert found.r2 == pytest.approx(63 / 65)
    assert found.accuracy is None is found.test_cost
    assert "R² = 0.9692" in repr(found)


def test_lists_are_rows_even_when_they_could_be_columns():
    fit = Problem("a*x1 + b*x2").fit([[1, 0], [0, 1], [1, 1]], [1, 10, 11])
    assert fit.predict([[1, 2], [3, 4]]) == pytest.approx([21, 43])
    assert fit.predict([1, 2]) == pytest.approx([21])
    with pytest.raises(InputError, match=r"shape \(m, 2\)"):
        fit.predict([[1, 2, 3], [4, 5, 6]])


def test_a_column_that_only_the_loss_reads_is_not_asked_for():
    problem = Problem("w*x", "((yhat - y)/err)^2", inputs=["err"])
    fit = problem.fit([[1, 1], [2, 5]], [2, 4])
    assert fit.predict([3, 4, 5]) == pytest.approx([6, 8, 10])
    assert fit.predict([[3, 9]]) == pytest.approx([6])
    assert fit.r2 == pytest.approx(1)


def test_a_model_with_no_input_predicts_its_constant():
    fit = Problem("b").fit(None, [1, 2, 6])
    assert fit.predict([7, 8]) == pytest.approx([3, 3])
    assert fit.r2 == pytest.approx(0)


def test_powers_of_a_year_predict_with_all_their_digits():
    years, y = np.arange(1990, 2021), np.sin(np.arange(31) / 5).round(3)
    fit = Problem(" + ".join(f"c{k}*x^{k}" for k in range(8))).fit(years, y)
    powers = sp.Matrix([[int(x) ** k for k in range(8)] for x in (*years, 2021)])
    weights = powers[:-1, :].solve_least_squares(sp.Matrix([Fraction(str(v)) for v in y]))
    assert fit.predict([*years, 2021]) == pytest.approx(np.array(powers * weights, float).ravel(), abs=1e-8)


def test_the_printed_formula_has_the_digits_that_it_needs():
    years = np.arange(1990, 2021)
    fit = Problem("a*x^3 + b*x^2 + c*x + d").fit(years, np.sin(years / 5))
    line = next(line for line in str(fit).splitlines() if "ŷ" in line).split("=")[1]
    for old, new in {"x³": "*x**3", "x²": "*x**2", "x ": "*x ", "−": "-"}.items():
        line = line.replace(old, new)
    assert eval(line, {"x": 2000.0}) == pytest.approx(fit.predict(2000), abs=1e-3)


@pytest.mark.parametrize(
    ("problem", "y"),
    [
        (LOGISTIC, [0, 0, 1, 0, 1, 1]),
        (LOGISTIC, ["fail", "fail", "pass", "fail", "pass", "pass"]),
        (Problem("w*x + b", "softplus(-y*yhat)", target="sign"), [-1, -1, 1, -1, 1, 1]),
        (Problem("softmax(W @ x + b)", "cross-entropy"), ["a", "a", "b", "a", "b", "b"]),
    ],
)
def test_classes_have_an_accuracy_and_no_r2(problem, y):
    fit = problem.fit([1, 2, 3, 4, 5, 6], y)
    assert (fit.accuracy, fit.r2) == (pytest.approx(4 / 6), None)
    assert fit.classify([0, 9]).tolist() == [y[0], y[-1]]
    assert fit.classify(9) == y[-1]


def test_r2_is_absent_where_it_would_mislead():
    assert Problem("w*x + b", "exp(yhat) - y*yhat").fit(X, Y).r2 is None  # ŷ is a logarithm.
    assert Problem().fit(X, [3, 3, 3, 3]).r2 is None
    assert Problem("exp(w*x + b)", "poisson").fit(X, Y).r2 > 0.8


@pytest.mark.parametrize("unit", [1e-150, 1, 1e150])
def test_r2_has_no_units(unit):
    assert Problem().fit(X, np.multiply(Y, unit)).r2 == pytest.approx(63 / 65)


def test_held_out_rows_take_no_part_in_the_fit():
    x = np.arange(20.0)
    y = np.random.default_rng(0).normal(x)
    problem = Problem(penalty="w^2/m")
    fit = problem.fit(x, y, test=0.25)
    held = ~np.isin(x, fit.objective.data.inputs[0])
    assert held.sum() == 5
    assert fit.parameters == problem.fit(x[~held], y[~held]).parameters
    w, b = fit.parameters.values()
    assert fit.test_cost == pytest.approx(np.mean((w * x[held] + b - y[held]) ** 2) / 2)
    assert (
        problem.fit(x, y, test=0.25).test_cost
        == fit.test_cost
        != problem.fit(x, y, test=0.25, seed=1).test_cost
    )

    run = problem.descend(x, y, alpha=0.001, steps=30, test=0.25)
    expected = [np.mean((w * x[held] + b - y[held]) ** 2) / 2 for w, b in run.path]
    assert run.test_costs == pytest.approx(expected)
    assert run.test_cost == run.test_costs[-1]
    assert {"training", "test"} <= {text.get_text() for text in run.plot("cost").findobj(_is_text)}


def _is_text(artist):
    return hasattr(artist, "get_text")


def test_a_rare_class_is_on_both_sides_of_the_split():
    y = np.repeat([0, 1], [45, 5])
    for seed in range(10):
        data = LOGISTIC.descend(np.arange(50), y, steps=0, test=0.2, seed=seed).objective.data
        assert (data.y.sum(), data.test.y.sum()) == (4, 1)


@pytest.mark.parametrize("share", [1, 20, -0.2, "0.2", 0.99, np.nan, True])
def test_a_share_that_makes_no_split_is_refused(share):
    with pytest.raises(InputError, match="test="):
        Problem().fit(X, Y, test=share)


def test_a_bad_row_is_refused_on_either_side_of_the_split():
    for row in range(4):
        with pytest.raises(InputError, match=f"row {row + 1}"):
            Problem().fit(X, np.where(np.arange(4) == row, np.nan, Y), test=0.25)


def test_a_frame_is_read_by_name_wherever_data_is_taken(houses):
    problem = Problem("w @ x + b")
    fit = problem.fit(houses, "price")
    assert fit.parameters["w"] == pytest.approx([3, 10])
    assert fit.objective.data.left_out == ("id", "town")
    assert problem.descend(houses, "Price").parameters["b"] == pytest.approx(50)
    assert problem.check(None, houses, "price")
    assert problem.objective(houses, "price").cost([3, 10, 50]) == pytest.approx(0)
    named = Problem("price(size, rooms) = a*rooms + c*size + b").fit(houses)
    assert named.parameters == pytest.approx({"a": 10, "c": 3, "b": 50})
    assert Problem().read(houses, x="rooms", y="price").columns == {"x": "rooms", "y": "price"}
    assert Problem().fit({"t": X, "v": Y}, "v").parameters["w"] == pytest.approx(2.1)


def test_new_examples_are_matched_by_name(houses):
    fit = Problem("w @ x + b").fit(houses, "price")
    assert fit.predict(houses[houses.columns[::-1]]) == pytest.approx(houses.price.to_numpy())
    assert fit.predict(houses.iloc[0]) == pytest.approx([houses.price.iloc[0]])
    assert fit.predict({"rooms": 2, "size": [100, 200]}) == pytest.approx([370, 670])
    with pytest.raises(InputError, match="no column 'rooms'"):
        fit.predict(houses[["Size (m2)", "id"]])


def test_a_frame_that_leaves_a_doubt_is_refused(houses):
    for frame, target, words in [
        (houses, "price", "numeric columns for x"),
        (houses, "cost", "no column 'cost'"),
        (houses[["town", "rooms", "rooms"]], "town", "two columns"),
        (houses[["rooms", "price"]].assign(price=[1.0] * 39 + [np.nan]), "price", "row 40"),
        (houses[["rooms", "price"]].to_numpy(), "price", "no named columns"),
    ]:
        with pytest.raises(InputError, match=words):
            Problem().fit(frame, target)


def test_a_list_of_texts_is_labels_unless_it_names_columns():
    frame = pd.DataFrame({"x": X, "u": Y, "v": np.multiply(X, 3)})
    assert Problem("W @ x + b").fit(frame, ["u", "v"]).predict(5) == pytest.approx([10.5, 15])
    assert LOGISTIC.fit(frame[["x"]], ["no", "yes", "no", "yes"]).classes == ("no", "yes")


def test_a_used_fit_still_pickles():
    years = np.arange(1990, 2021)
    fit = Problem("a*x^3 + b*x^2 + c*x + d").fit(years, np.sin(years / 5), test=0.2)
    words = str(fit)
    assert str(pickle.loads(pickle.dumps(fit))) == words
