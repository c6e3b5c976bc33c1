"""Arrays and pandas objects as examples."""

import datetime
import pickle

import numpy as np
import pandas as pd
import pytest

from derive import InputError, Problem
from numeric.data import from_arrays

X = pd.Series([2.0, 3, 5, 9], index=list("abcd"))
Y = 3 * X - 1
DAYS = pd.Series(pd.to_datetime(["2031-05-01", "2031-05-03", None, "2031-05-09"]))


@pytest.mark.parametrize("x", [X, X.to_frame()])
@pytest.mark.parametrize("y", [Y[::-1], Y[::-1].to_frame(), Y.reset_index(drop=True)])
def test_different_indexes_are_refused(x, y):
    with pytest.raises(InputError, match="different indexes"):
        Problem().fit(x, y)


def test_the_advice_on_indexes_works():
    for y in [Y[::-1].loc[X.index], Y.reset_index(drop=True).to_numpy(), list(Y)]:
        assert Problem().fit(X, y).parameters == pytest.approx({"w": 3, "b": -1})


@pytest.mark.parametrize(
    "x",
    [
        DAYS,
        DAYS.to_numpy(),
        list(DAYS.to_numpy()),
        list(DAYS),
        DAYS.dt.tz_localize("UTC"),
        DAYS.astype("category"),
        DAYS.dt.to_period("D"),
        DAYS - DAYS[0],
        pd.DataFrame({"n": range(4), "day": DAYS}),
    ],
)
def test_a_missing_time_is_refused_by_its_row(x):
    with pytest.raises(InputError, match="NaT in row 3"):
        Problem().fit(x, [1, 2, 3, 5])


def test_times_need_a_unit():
    t = DAYS.dropna()
    for x in [t, t - t.min(), [datetime.date(2031, 5, day) for day in (1, 3, 9)]]:
        with pytest.raises(InputError, match="dates or durations"):
            Problem().fit(x, [1, 5, 17])
    days = (t - t.min()) / np.timedelta64(1, "D")
    assert Problem().fit(days, [1, 5, 17]).parameters == pytest.approx({"w": 2, "b": 1})


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "category", "object", "string"])
def test_other_dtypes_give_their_values_and_name_their_gaps(dtype):
    whole = pd.Series([30, 10, 20], dtype="Int64")
    assert from_arrays(whole.astype(dtype), [1, 2, 3], ["x"]).inputs[0].tolist() == [30, 10, 20]
    gap = pd.Series([30, None, 20], dtype="Int64").astype(dtype)
    with pytest.raises(InputError, match="row 2"):
        Problem().fit(gap, [1, 2, 3])
    with pytest.raises(InputError, match="row 2"):
        Problem("a*x1 + b*x2").fit(pd.DataFrame({"p": [0.5, 1, 2], "q": gap}), [1, 2, 3])


def test_categories_are_not_read_as_their_codes():
    with pytest.raises(InputError, match="'low' in row 1"):
        Problem().fit(pd.Series(["low", "high"], dtype="category"), [1, 2])


def test_examples_that_are_taken_keep_their_rows():
    data = from_arrays(np.arange(10), np.arange(10), ["x"]).take(slice(4, None)).take(np.array([5, 1]))
    data = pickle.loads(pickle.dumps(data))
    assert [data.place(0), data.place(1)] == ["row 10", "row 6"]
