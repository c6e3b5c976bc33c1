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


def source_of(name):
    return (DOCS / name).with_suffix(".md").read_text(encoding="utf-8")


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
        page.evaluate("async () => { for (let k = 0; k < 4; k++) await new Promise(requestAnimationFrame); }")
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


def snapshot(widget):
    return widget.evaluate("root => root.querySelector('.dd-views').innerHTML + JSON.stringify(root.dataset)")


def nudge(page, widget, control):
    """By key and then by pointer. Each must change what is shown."""
    before = snapshot(widget)
    control.press("ArrowRight")
    by_key = snapshot(widget)
    box = control.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 35, y + 9)
    page.mouse.up()
    assert before != by_key != snapshot(widget), control.get_attribute("aria-label")


@pytest.mark.parametrize("name", [name for name in PAGES if "show: playground" in source_of(name)])
def test_every_widget_works_by_keyboard_and_by_pointer(site, new_page, name):
    page = new_page(viewport={"width": 1280, "height": 1400})
    page.goto((site / name).as_uri())
    for widget in page.locator(".dd-playground").all():
        widget.evaluate("""root => {
          const tab = root.closest(".tabbed-block");
          const inputs = tab?.closest(".tabbed-set").querySelectorAll(":scope > input");
          inputs?.[[...tab.parentNode.children].indexOf(tab)].click();
          root.scrollIntoView({ block: "center" });
        }""")
        for step in widget.get_by_role("button", name="Step", exact=True).all():
            step.click()
            step.press("Enter")
            assert widget.get_attribute("data-steps") == "2"
        for control in widget.locator("input[type=range]:visible, .dd-start, .dd-turner").all():
            nudge(page, widget, control)
        for point in widget.locator(".dd-example").all()[-1:]:
            nudge(page, widget, point)
        assert not re.search("NaN|undefined|Infinity", widget.locator(".dd-live").inner_html())


@pytest.mark.parametrize(("query", "found"), [("hammock", "bowl.html"), ("derive convex", "#derive-convex")])
def test_search_works_from_disk_and_its_excerpts_are_prose(site, new_page, query, found):
    page = new_page(viewport={"width": 1280, "height": 900})
    page.goto((site / "lesson" / "cost.html").as_uri())
    page.get_by_role("textbox", name="Search").press_sequentially(query)
    page.locator(f".md-search-result__link[href*='{found}']").first.wait_for(state="attached")
    assert not re.search(r"\\[a-z]|--dd-|✓ proved|Copy TeX", page.locator(".md-search-result").text_content())


@pytest.mark.parametrize(
    ("name", "marker", "expected"),
    [
        ("gradients", "wrong sign", 'derive check --grad "w=(y - yhat)*x" --grad "b=w*x + b - y"'),
        ("gradients", "Traceback", "from derive import Problem\nfrom mine import gradient\nProblem("),
    ],
)
def test_a_copy_button_takes_no_prompt_and_no_output(site, new_page, name, marker, expected):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto((site / "manual" / f"{name}.html").as_uri())
    page.locator(".highlight", has_text=marker).first.locator("button").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith(expected) and not re.search(r"\$|>>>|Likely|Traceback|\.\.\.", copied)


def test_the_verdicts_of_the_agreement_table_are_in_sight_on_a_phone(site, new_page):
    page = new_page(**PHONE)
    page.goto((site / "lesson" / "agreement.html").as_uri())
    box = page.get_by_role("cell", name="yes").first.bounding_box()
    assert box["x"] + box["width"] < 390
