"""Vectors, classes and named inputs. All the data is made up."""

import numpy as np
import pandas as pd
import pytest

from derive import InputError, Problem
from derive.choosing import Choice
from derive.problem import problem_for
from numeric.tables import plain

SOFTMAX = Problem("softmax(W @ x + b)", "cross-entropy")
LOGISTIC = Problem("sigmoid(w*x + b)", "cross-entropy")
LINEAR = Problem("w @ x + b")
BODY = "1.5,2,dog\n3.5,7, cat\n2.5,1,NA\n4.5,3,none\n"


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "t.csv").write_text(text)
        return tmp_path / "t.csv"

    return write


@pytest.mark.parametrize("header", ["", "a,b,pet\n"])
@pytest.mark.parametrize("least", [0, plain.MIN_CHARACTERS], ids=["plain", "csv"])
def test_text_labels_are_sorted_and_one_hot(file, monkeypatch, header, least):
    monkeypatch.setattr(plain, "MIN_CHARACTERS", least)
    data = SOFTMAX.read(file(header + BODY))
    assert (data.classes, data.skipped) == (("cat", "dog", "none"), 1)
    assert data.y.tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 1]]
    assert np.array(data.inputs).tolist() == [[1.5, 3.5, 4.5], [2, 7, 3]]


@pytest.mark.parametrize("title", ["", "Id", "Unnamed: 0", "PassengerId"])
def test_a_row_number_is_no_feature(file, title):
    data = LINEAR.read(file(f"{title},a,note,c\n1,5,p,2\n2,3,q,9\n"))
    assert (data.columns, len(data.left_out)) == ({"x1": "a", "y": "c"}, 2)


@pytest.mark.parametrize(
    ("problem", "text", "words"),
    [
        (SOFTMAX, "a,c\n1,Cat\n2,cat\n", "letter case"),
        (SOFTMAX, "a,c\n1,cat\n2,cat\n", "only one class"),
        (SOFTMAX, "a,c\n" + "".join(f"{k},{k}.5\n" for k in range(9)), "measurement"),
        (SOFTMAX, "0,1,kind\n" + "3,4,p\n5,6,q\n" * 4, "may be a header"),
        (LINEAR, "a,b,c\n1,2,3\n4,oops,6\n7,8,1\n", "'oops' is not a number"),
        (LINEAR, "a,b,c\n1,2 cm,3\n", "not a number"),
        (SOFTMAX, "a,c\n1,cat.\n2,cat\n", "full stop"),
        (LINEAR, "a,b,c\n1,2,p\n", "last column"),
        (Problem(), "a,b,c\n1,2,3\n", "w @ x"),
    ],
)
def test_a_refusal_names_its_cause(file, problem, text, words):
    with pytest.raises(InputError, match=words):
        problem.read(file(text))


def test_numbers_sort_as_numbers_and_two_labels_are_binary(file):
    assert SOFTMAX.read(file("a,c\n1,10\n2,9\n")).classes == (9, 10)
    data = LOGISTIC.read(file("a,c\n1,pass\n2,fail\n"))
    assert (data.classes, data.y.tolist()) == (("fail", "pass"), [1, 0])
    data = SOFTMAX.read(file("a,p,q\n1,True,False\n2,False,True\n"), y=["p", "q"])
    assert (data.classes, data.y.tolist()) == (("p", "q"), [[1, 0], [0, 1]])


@pytest.mark.parametrize("y", [["q", "p"], pd.Categorical(["q", "p"]), [True, False], [[0, 1], [1, 0]]])
def test_labels_in_python(y):
    x = np.array([[1.0, 2], [3, 4]])
    data = SOFTMAX._data(x, y)
    assert data.y.tolist() == [[0, 1], [1, 0]]
    assert np.shares_memory(data.inputs[0], x)


@pytest.mark.parametrize("problem", [SOFTMAX, Problem("W @ x"), Problem("W.T @ tanh(W @ x)", sizes={"W": 2})])
def test_with_no_file_the_data_suits(problem):
    data = problem.read()
    assert data.y.shape[1] == 3
    problem.spec.arrays.sizes(len(data.inputs), 3)


def test_names_that_are_columns_are_inputs(file):
    choice = Choice(file("T,run,t (s)\n80,1,0\n60,1,5\n"))
    problem = problem_for(choice, {"model": "T = A*exp(-k*t)"})
    assert choice.data(problem.spec).columns == {"t": "t (s)", "y": "T"}
