"""An author's formulas, as Chromium draws and copies them."""

import pytest

from tests.site.reading import block, read
from tests.site.test_latex import chains


def picture(page, source):
    page.set_content(f"<!doctype html>{read(source).html}")
    page.evaluate("document.fonts.ready")
    return page.screenshot()


@pytest.mark.parametrize("command", ["boxed", "cancel", "bcancel", "xcancel"])
def test_boxes_and_strokes_are_drawn(page, command):
    blank = r"{\phantom{xyz}}"
    assert picture(page, f"$\\{command}{blank}$") != picture(page, f"${blank}$")


def test_equation_numbers_line_up_at_the_right(page):
    page.set_content(read("$$x \\tag{1}$$\n\n\\begin{align} a + b + c &= d \\tag{2} \\end{align}").html)
    first, second = (number.bounding_box() for number in page.locator("mtext").all())
    assert first["x"] == pytest.approx(second["x"], abs=1)
    assert first["x"] > 0.8 * page.viewport_size["width"]


def copied(page, button):
    """A page with no address has no clipboard, so the script falls back on a prompt."""
    page.evaluate("() => { window.copied = []; window.prompt = (_, tex) => copied.push(tex); }")
    page.locator(button).first.click()
    return page.evaluate("copied")


def test_a_click_copies_once_however_often_the_script_has_run(page):
    """Instant navigation runs the scripts of each page in one window."""
    page.set_content(read("$$x^2$$").html)
    for _ in range(3):
        page.add_script_tag(content=page.locator("script").first.text_content())
    assert copied(page, ".dd-copy") == ["x^2"]


def test_a_chain_is_copied_as_the_tex_that_is_compiled_in_the_tests(page):
    html = read(block("show: gradient")).html
    page.set_content(html)
    assert copied(page, ".dd-chain > .dd-copy") == [next(chains(html))]
