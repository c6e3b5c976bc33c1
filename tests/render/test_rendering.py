import ast
import runpy

import numpy as np
import pandas
import pytest
from math_core import LatexToMathML
from oracle import cost_of, random_problem, slope

from derive import Problem
from derive.calculus.derivation import derivation
from derive.formula import tree
from derive.formula.parser import parse
from derive.render.tex import Tex
from derive.render.text import Text

SPEC = Problem().spec


@pytest.mark.parametrize(
    ("formula", "tex", "text"),
    [
        ("a - (b + c)", "a-(b+c)", "a − (b + c)"),
        ("a - (b - c)", "a-(b-c)", "a − (b − c)"),
        ("(a + b)*c", "(a+b)c", "(a + b) c"),
        ("a*(-b)", "a(-b)", "a (−b)"),
        ("a - -b", "a-(-b)", "a − (−b)"),
        ("(-a)^2", "(-a)^{2}", "(−a)²"),
        ("-a^2", "-a^{2}", "−a²"),
        ("(a*b)^2", "(ab)^{2}", "(ab)²"),
        ("(a^b)^c", "(a^{b})^{c}", "(a^b)^c"),
        ("(a/b)^2", r"\left(\frac{a}{b}\right)^{2}", "(a/b)²"),
        ("a/(b*c)", r"\frac{a}{bc}", "a/(bc)"),
        ("a/b*c", r"\frac{a}{b}c", "(a/b) c"),
        ("2*3", r"2\cdot3", "2·3"),
        ("2*(1/3)", r"2\cdot\frac{1}{3}", "2·(1/3)"),
        ("exp(a)^2", r"(\mathrm{e}^{a})^{2}", "exp(a)²"),
        ("1e-3^2", "(10^{-3})^{2}", "(1e-3)²"),
        ("rate_of_change*theta1", r"\mathit{rate\_of\_change}\,\theta_{1}", "rate_of_change·θ₁"),
    ],
)
def test_brackets_that_carry_meaning_are_kept(formula, tex, text):
    assert Tex(SPEC).tex(parse(formula)).replace(" ", "") == tex
    assert Text(SPEC)(parse(formula)) == text


def test_a_sum_keeps_its_terms_and_superscripts_apart():
    tex = (
        Tex(Problem(first_index=0).spec)
        .tex(tree.mul(tree.total(parse("x^2 + b")), parse("w")))
        .replace(" ", "")
    )
    assert tex == r"\left(\sum_{i=0}^{m-1}\bigl(\bigl(x^{(i)}\bigr)^{2}+b\bigr)\right)w"


@pytest.mark.parametrize("seed", range(25))
def test_every_line_and_every_piece_of_it_is_valid_tex(seed):
    spec = Problem(*random_problem(seed)).spec
    steps, tex, typesetter = derivation(spec), Tex(spec, r"{\color{red}#}"), LatexToMathML()
    for step in (step for chain in (*steps.backward, *steps.gradient.values()) for step in chain.steps):
        for piece in (tex.tex(step.formula), *tex.pieces(step.formula)):
            assert typesetter.convert_with_local_state(piece, displaystyle=True).startswith("<math")


def test_each_format_ends_in_the_gradient():
    gradient = r"\frac{1}{m}\sum_{i=1}^{m}\bigl(wx^{(i)}+b-y^{(i)}\bigr)x^{(i)}"
    markdown, latex = (Problem().show(kind).replace(" ", "") for kind in ("markdown", "latex"))
    assert gradient + "\n$$" in markdown
    assert gradient + "\n\\end{align*}" in latex
    assert latex.isascii()


def test_terminal_text_wraps_to_the_width():
    model = " + ".join(f"w{k}*x{k}" for k in range(1, 31))
    assert max(map(len, Problem(model).show(width=80).splitlines())) <= 80


@pytest.mark.parametrize(
    ("model", "loss", "penalty"),
    [
        ("w*x + b", "squared", None),
        ("sigmoid(w*x + b)", "cross-entropy", "w^2/m"),
        *map(random_problem, range(12)),
    ],
)
def test_the_script_runs_alone_and_gives_the_right_gradient(model, loss, penalty, tmp_path, capsys):
    source = Problem(model, loss, penalty).show("python")
    imports = {
        alias.name
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Import)
        for alias in node.names
    }
    assert imports <= {"numpy", "scipy.special"}
    (script := tmp_path / "script.py").write_text(source)
    names = runpy.run_path(str(script), run_name="__main__")
    assert "cost = " in capsys.readouterr().out
    x, y, point = [0.5, 1.5, -2.0], [1.0, 0.0, 1.0], {"w": 0.37, "b": -0.81}
    expected = [slope(lambda **v: cost_of(model, loss, x, y, penalty, **v), point, name) for name in "wb"]
    assert names["gradient"](np.array(x), np.array(y), **point) == pytest.approx(expected, abs=1e-12)


def test_names_that_python_has_taken_stay_parameters(tmp_path):
    (script := tmp_path / "script.py").write_text(
        Problem("lambda*x + np + alpha*x^2 + len*x^3").show("python")
    )
    cost = runpy.run_path(str(script))["cost"]
    assert cost(np.array([2.0]), np.array([0.0]), 1, 1, 1, 1) == 15**2 / 2


def test_results_typeset_themselves_and_column_names_stay_text():
    table = pandas.DataFrame({"<b>": [1, 2, 3], "price ($)": [2, 4, 7]})
    shown = Problem().fit(table["<b>"], table["price ($)"])._repr_markdown_()
    assert "<b>" not in shown
    assert "($)" not in shown
    assert r"\hat{y}=2.5x-0.6666667" in shown.replace(" ", "")
    assert r"\sum" in Problem()._repr_markdown_()
    assert r"\begin{bmatrix}" in Problem().convexity()._repr_markdown_()
