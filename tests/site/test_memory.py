"""A second build in one process reuses what it may, and nothing else. All the data is made up."""

import os

import sympy as sp

from derive import Problem
from derive.formula.functions import FUNCTIONS, Function
from derive.formula.losses import LOSSES, Loss
from tests.site.reading import block, read

AT_ONE_EXAMPLE = "data: {x: [3], y: [1]}, start: {w: 1}"


def test_a_redefined_loss_is_used(monkeypatch):
    for power in (2, 4):
        monkeypatch.setitem(LOSSES, "mine", Loss(f"(yhat - y)^{power}"))
        assert read(f"`derive: start.cost, model: w*x, loss: mine, {AT_ONE_EXAMPLE}`").text == str(2**power)
        assert f"^{{{power}}}" in read(block("show: cost", "loss: mine")).tex[0]


def test_a_constant_that_is_changed_in_place_is_used(monkeypatch):
    constants = {}
    monkeypatch.setitem(LOSSES, "mine", Loss("c*(yhat - y)^2", constants=constants))
    for c in (2, 5):
        constants["c"] = str(c)
        assert read(f"`derive: start.cost, model: w*x, loss: mine, {AT_ONE_EXAMPLE}`").text == str(4 * c)


def test_a_redefined_function_is_used(monkeypatch):
    for meaning, derivative, cost in (
        (sp.sinh, "(exp(u) + exp(-u))/2*du", 40.66),
        (sp.cos, "-sin(u)*du", 1.98),
    ):
        monkeypatch.setitem(FUNCTIONS, "mine", Function(meaning, derivative))
        assert float(read(f"`derive: start.cost, model: mine(w*x), {AT_ONE_EXAMPLE}`").text) == cost


def test_a_file_of_the_same_size_and_date_is_read_again(tmp_path):
    file = tmp_path / "t.csv"
    for slope in (3, 4):
        file.write_text(f"x,y\n0,0\n1,{slope}\n")
        os.utime(file, (0, 0))
        page = read(block("show: data", "cases: {one: {data: t.csv}}"), base=str(tmp_path))
        assert page.rows[-1] == ["2", "1", str(slope)]


def test_an_edit_to_prose_works_nothing_out_again(monkeypatch):
    computed = block("page: {model: kept*x}") + block("show: gradient") + "`derive: fit.kept` $`derive: m`$"
    before = read(computed).text
    monkeypatch.delattr(Problem, "__init__")
    assert read(f"{computed} Edited.").text == f"{before} Edited."
