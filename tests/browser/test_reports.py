"""A report on paper, and its playground on a curve."""

import io

import numpy as np
import pytest
from pypdf import PdfReader

from derive import Problem
from derive.site import playground
from derive.site.report import write_site

HOURS = np.arange(0, 24, 2)
DEGREES = [91.0001, 77.4, 66.9, 58.1, 50.6, 44.9, 40.3, 36.2, 33.4, 30.6, 28.7, 27.1]


def opened(page, folder, model):
    problem = Problem(model)
    page.goto(write_site(problem, problem.objective(HOURS, DEGREES).data, {}, folder).as_uri())
    return page


def printed(page):
    return PdfReader(io.BytesIO(page.pdf(format="A4"))).pages


def words(sheet):
    return "".join(sheet.extract_text().split())


def fills(sheets):
    """Each colour that is painted, from 0 to 255."""
    operations = (operation for sheet in sheets for operation in sheet.get_contents().operations)
    return {tuple(round(255 * float(part)) for part in parts) for parts, name in operations if name == b"rg"}


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_printed_report_has_the_data_the_steps_and_still_figures(new_page, tmp_path, scheme):
    sheets = printed(opened(new_page(color_scheme=scheme), tmp_path, "w*x + b"))
    pages = list(map(words, sheets))

    def together(*parts):
        return any(all(part in page for part in parts) for page in pages)

    assert together("Theexamples", "91.0001", "27.1")
    assert together("Thesteps", "length") and together("steepestcurvature")
    assert together("Theresiduals", "y−ŷ") and together("Thecostfromabove", "minimum")
    assert together("Thecost,stepbystep") and together("constantfactor", "proved")
    assert not any(together(control) for control in ("Playground", "Reset", "Scalex", "CopyTeX"))
    highlight, light_dots, dark_paper = (245, 196, 0), (68, 82, 107), (30, 33, 41)
    assert {highlight, light_dots} <= fills(sheets) and dark_paper not in fills(sheets)


def test_a_playground_on_a_page_prints_as_still_figures(page):
    problem = Problem()
    objective = problem.objective([1, 2, 3], [2, 4, 7])
    page.set_content(playground.assets() + playground.playground(problem.spec, objective, [2.5, -2 / 3]))
    (sheet,) = printed(page)
    assert not page.locator(".dd-still").count()
    assert "w=2.5,b=−0.6667" in words(sheet) and "Reset" not in words(sheet)


@pytest.mark.parametrize("model", ["a*exp(-k*x)", "a*exp(-k*x) + c", "a/(1 + k*x)"])
def test_the_playground_moves_a_decay_onto_its_data(page, tmp_path, model):
    root = opened(page, tmp_path, model).locator(".dd-playground")
    before = float(root.get_attribute("data-cost"))
    root.get_by_role("button", name="100 steps").click()
    assert before > 0.1 * np.var(DEGREES), "the start is visibly off the data"
    assert float(root.get_attribute("data-cost")) < before / 20
