"""Every page, as a reader meets it. The `page` fixtures fail on a script error or an outside request."""

import re

import pytest

from derive import Problem
from derive.site.report import write_site
from tests.site.building import ROOT, built_site

DOCS = ROOT / "docs"
PAGES = sorted(path.relative_to(DOCS).with_suffix(".html").as_posix() for path in DOCS.rglob("*.md"))
PHONE = {"viewport": {"width": 390, "height": 844}}

# All the text but for code, which may quote TeX and blocks.
PROSE = """() => {
  const copy = document.body.cloneNode(true);
  copy.querySelectorAll("code, script, style, annotation").forEach((element) => element.remove());
  return copy.textContent;
}"""
# What sticks out of the screen, other than inside something that scrolls. The theme would hide it.
STICKING_OUT = """() => [...document.querySelectorAll("main :is(math, svg, table, p, code)")].filter((e) => {
  let box = e;
  while (box && getComputedStyle(box).overflowX !== "auto") box = box.parentElement;
  return !box?.closest("main") && e.getBoundingClientRect().right > 391 && !e.closest("svg svg, nav");
}).map((e) => e.outerHTML.slice(0, 200))"""


@pytest.fixture
def site(browser, tmp_path_factory):
    return built_site(tmp_path_factory)


def read_on_a_phone(new_page, file):
    page, failed = new_page(**PHONE), []
    page.on("requestfailed", lambda request: failed.append(request.url))
    page.goto(file.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach((fold) => { fold.open = true; })")
    page.evaluate("document.fonts.ready.then(() => 0)")
    assert (
        re.findall(
            r".{0,30}(?:\\[a-zA-Z]|[_^]\{|\$\$|\$[a-zA-Z]\$|`|[\x02\x03]).{0,30}", page.evaluate(PROSE)
        )
        == []
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate(STICKING_OUT) == []
    assert not failed and not page.locator("merror, .dd-still").count()
    if file.parent.name == "lesson":  # There, not even a formula needs to scroll.
        wide = "lines => lines.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.textContent)"
        assert page.locator(".dd-line").evaluate_all(wide) == []
    if page.locator("math").count():
        assert page.evaluate("[...document.fonts].map((font) => font.status)") == ["loaded"]


@pytest.mark.parametrize("name", PAGES)
def test_each_page_reads_cleanly_on_a_phone(site, new_page, name):
    read_on_a_phone(new_page, site / name)


@pytest.mark.parametrize("model", ["w*x + b", "v1*tanh(w1*x + b1) + v2*relu(w2*x + b2) + c"])
def test_a_report_reads_cleanly_on_a_phone(new_page, tmp_path, model):
    problem = Problem(model)
    read_on_a_phone(new_page, write_site(problem, problem.read(), {}, tmp_path))


def test_a_flashcard_opens_by_click_and_by_keyboard(site, page):
    page.goto((site / "lesson" / "flashcards.html").as_uri())
    cards = page.locator(".dd-card")
    assert cards.count() >= 25 and not cards.locator("a:visible").count()
    cards.first.locator("summary").click()
    assert cards.locator("a:visible").count() == 1
    for key in ("Tab", "Tab", "Enter"):  # Past the first answer's link, to the second question.
        page.keyboard.press(key)
    assert cards.nth(1).locator("math").last.is_visible()
    cards.nth(1).locator("a").click()
    assert page.url.endswith("model.html")


def test_the_tex_of_an_equation_can_be_copied(site, new_page):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto((site / "lesson" / "cost.html").as_uri())
    page.locator(".dd-copy").first.click()
    page.wait_for_selector(".dd-copy[data-copied]")
    copied = page.evaluate("navigator.clipboard.readText()").replace(" ", "")
    assert copied == r"J(w,b)=\frac{1}{2m}\sum_{i=1}^{m}\bigl(wx^{(i)}+b-y^{(i)}\bigr)^{2}"


@pytest.mark.parametrize("width", [390, 1280])
def test_each_copy_button_stands_within_the_row_that_it_copies(site, new_page, width):
    page = new_page(viewport={"width": width, "height": 800})
    page.goto((site / "lesson" / "features.html").as_uri())
    strays = """buttons => buttons.filter((button) => {
      const [own, row] = [button, button.parentNode].map((e) => e.getBoundingClientRect());
      return own.top < row.top || own.bottom > row.bottom;
    }).length"""
    buttons = page.locator(".dd-equation > .dd-copy")
    assert buttons.count() > 5 and buttons.evaluate_all(strays) == 0
