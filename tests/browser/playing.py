"""What the playground's tests share."""

import re

import numpy as np

from derive import Problem
from derive.site.playground import playground
from numeric.data import Data
from numeric.examples import example

LINE, LOGISTIC = Problem("w*x + b"), Problem("sigmoid(w*x + b)", loss="cross-entropy")
HOUSES, RAW, EXAMS = (example(name, ("x",)) for name in ("houses", "houses-raw", "exams"))
D = Data((np.array([1.0, 2, 3]),), np.array([2.0, 4, 7]))


def html(problem=LINE, data=HOUSES, minimum=None, **options):
    return playground(problem.spec, problem.objective(data), minimum, **options)


def read(page, name, k=0):
    values = [
        float(v) for v in page.locator(".dd-playground").nth(k).get_attribute(f"data-{name}").split(",")
    ]
    return values if name in ("theta", "values") else values[0]


def press(page, name):
    page.get_by_role("button", name=re.compile(f"^{name}( [0-9]|$)")).first.click()


def status(page):
    return page.get_by_role("status").first.inner_text()


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, locator, dx, dy):
    x, y = centre(locator)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + dx, y + dy, steps=2)
    page.mouse.up()
