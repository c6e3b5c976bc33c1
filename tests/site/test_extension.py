import re
import subprocess
import sys
import textwrap

import markdown
import pytest

from derive.calculus import hessian, rules
from derive.formula import tree
from derive.kernels.summed import Summed
from tests.site.building import ROOT, mkdocs
from tests.site.reading import Reading, block, read
from tests.site.tools import require

GRADIENT = block("model: w*x + b", "loss: squared", "show: gradient")
BY_W = r"=\frac{1}{m}\sum_{i=1}^{m}\bigl(wx^{(i)}+b-y^{(i)}\bigr)x^{(i)}"
FENCING = [(), ("fenced_code",), ("pymdownx.superfences",)]


@pytest.mark.parametrize("others", FENCING)
def test_a_block_becomes_a_derivation_with_its_rules_and_its_tex(others):
    page = read(f"Before\n{GRADIENT}After", *others)
    assert BY_W in page.tex
    assert all(words in page.text for words in ("chain ✓ proved", "held constant", "Before", "After"))
    assert "\\" not in page.text and "`" not in page.text
    assert 'class="dd-mark"' in page.html


@pytest.mark.parametrize("others", FENCING[1:])
@pytest.mark.parametrize("fence", ["````", "~~~"])
def test_a_block_quoted_in_another_fence_stays_literal(others, fence):
    page = read(f"{fence}text\n{block('bad: $x$ `derive: m`')}{fence}\n", *others)
    assert "```derive\nbad: $x$ `derive: m`\n```" in page.text
    assert "math" not in page.tags


def test_a_block_in_indented_code_stays_literal():
    assert "```derive\nbad: <b>\n```" in read("Code:\n\n" + textwrap.indent(block("bad: <b>"), "    ")).text


@pytest.mark.parametrize(
    ("opening", "margin", "container"),
    [
        ("!!! note", "    ", "div"),
        ("??? note", "    ", "details"),
        ("- item\n", "    ", "li"),
        ("", "> ", "blockquote"),
    ],
)
def test_a_block_works_inside_a_container(opening, margin, container):
    nested = block("show: gradient", "constants:", "  a: 1", "model: a*w*x")
    source = f"{opening}\n{textwrap.indent(nested, margin)}"
    page = read(source, "admonition", "pymdownx.details", "pymdownx.superfences")
    assert re.search(f'<{container}[^>]*>(?:(?!</{container}>).)*class="dd-chain"', page.html, re.DOTALL)


def test_a_page_gets_its_font_and_scripts_once_and_only_if_it_needs_them():
    html = read(GRADIENT + block("show: playground") * 2 + "$x$").html
    assert html.count("@font-face") == html.count("clipboard") == html.count("function mount") == 1
    assert "function mount" not in read(GRADIENT).html
    assert read("Plain *words*.").html == "<p>Plain <em>words</em>.</p>"


def test_page_keys_hold_everywhere_on_that_page_and_no_other():
    converter = markdown.Markdown(extensions=["derive.markdown"])
    shared = block("page: {model: w*x, data: {x: [1, 2, 3], y: [2, 4, 7]}}")
    text = Reading(converter.convert(f"`derive: fit.w`\n\n{shared}`derive: fit.w, model: null`")).text
    assert text.split() == [f"{31 / 14:.4g}", "2.5"]
    assert Reading(converter.reset().convert("`derive: m`")).text == "8"


def test_sums_can_start_at_zero():
    assert r"\sum_{i=0}^{m-1}" in read(block("show: cost", "first-index: 0")).tex[0]


@pytest.mark.parametrize(
    "text",
    [
        "It costs $500, or 300$ at a pinch.",
        "From $5 to $10, or $5-$10.",
        "price ($) and rent ($)",
        "price ($1000s) and rent ($1000s)",
        "300$, or 500$",
        "$5 each$",
    ],
)
def test_money_stays_text(text):
    assert read(text).html == f"<p>{text}</p>"


@pytest.mark.parametrize("tex", ["x", "2m", r"0 < \alpha", "a_1 * b_1 * c_1", "1/(2m)", r"2 \text{ per day}"])
def test_prose_maths_is_typeset_and_keeps_its_tex(tex):
    assert read(f"So ${tex}$, and $${tex}$$").tex == [tex.replace(" ", "")] * 2


def test_code_and_escapes_hide_maths_and_values():
    assert read(r"`$x$` \$x\$ `` `derive: m` `` `derive fit`").text == "$x$ $x$ `derive: m` derive fit"


def test_maths_in_a_heading_leaves_no_tex_in_the_contents():
    converter = markdown.Markdown(extensions=["toc", "derive.markdown"])
    converter.convert(r"# The rate $\alpha$ for `derive: m` houses")
    assert converter.toc_tokens[0]["name"] == "The rate α for 8 houses"


def test_a_flashcard_hides_its_markdown_and_its_formula():
    page = read(block("question: Why $x$?", "answer: See [this](a.md).", "show: model"))
    card = re.search(
        '<details class="dd-card">\\s*<summary>Why .*</summary>(.*)</details>', page.html, re.DOTALL
    )
    assert '<a href="a.md">' in card[1] and Reading(card[1]).tex == [r"\hat{y}=wx+b"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("modle: w*x\nshow: cost", "Did you mean model"),
        ("show: gradiant", "Did you mean gradient"),
        ("show: [cost", "not valid YAML"),
        ("show: cost\nshow: gradient", "given twice"),
        ("show: cost\nmodel: !!python/name:math.pi", "not valid YAML"),
        ("- cost", "expected keys"),
        ("model: w*x", "shows nothing"),
        ("show: cost\nmodel: w*x +", "in the model, at character"),
        ("show: cost\nmodel: [w]", "model cannot be"),
        ("show: gradient\nof: z", "no parameter 'z'"),
        ("show: fit\ndata: missing.csv", "no file missing.csv"),
        ("show: fit\ndata: ../table.csv", "outside the base folder"),
        ("show: fit\ndata: {x: [1, 2], y: [1]}", "all of one length"),
        ("show: fit\ndata: {x: [1, a], y: [1, 2]}", "real numbers"),
        ("show: fit\nstart: {w: 2020-01-01}", "a date"),
        ("show: path\nalpha: fast", "alpha must be"),
        ("show: path\nalpha: best\nloss: huber", "quadratic"),
        ("show: chord", "no witness"),
        ("show: total-derivative\ntie: {b: b}", "one other"),
        ("show: rates\ncases: {a: {data: engel}}", "must share"),
        ("show: cost\ncases: {a: {show: model}}", "no shared key"),
        ("answer: Yes, it is.", "needs a question"),
    ],
)
def test_a_mistake_names_the_block_and_the_reason(body, reason):
    with pytest.raises(ValueError, match=reason) as caught:
        read(f"{block('show: model')}\n{block(body)}")
    assert str(caught.value).startswith("derive block 2, at line 5: ")
    assert body.splitlines()[-1] in str(caught.value)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (r"$\nosuch `derive: m`$", "cannot be typeset"),
        (block(r"question: Why $\nosuch$?", "answer: So."), "cannot be typeset"),
        ("`derive: fit.q`", "no parameter 'q'"),
        ("`derive: stepest`", "Did you mean steepest"),
        ("`derive: limit, digits: 0`", "digits must be"),
        ("`derive: prediction`", "needs the key at"),
        ("`derive: m, colour: red`", "no key 'colour'"),
        ("`derive: fit.w, loss: hinge, data: houses`", "-1 or 1"),
        ("```derive\nshow: cost", "never closed"),
        (block("page: {data: houses}") * 2, "set twice"),
    ],
)
def test_other_mistakes_stop_the_page(source, reason):
    with pytest.raises(ValueError, match=reason):
        read(source)


def test_a_corrupted_rule_stops_the_page(monkeypatch):
    monkeypatch.setitem(rules.RULES, "pow", lambda u, v, board: ("power", tree.mul(*u.args)))
    with pytest.raises(ValueError, match=r"derive block 1.*a check failed: the step 'power' is wrong"):
        read(block("model: spoilt*x", "show: gradient"))


def test_a_corrupted_kernel_stops_the_page(monkeypatch):
    honest = Summed.evaluate
    monkeypatch.setattr(Summed, "evaluate", lambda *a: (honest(*a)[0], 1.001 * honest(*a)[1]))
    with pytest.raises(ValueError, match=r"derive block 1.*a check failed.*disagree"):
        read(block("model: bent*x", "loss: logcosh", "show: fitted"))


def test_an_edited_data_file_is_read_again(tmp_path):
    for rows, slope in (("1,2\n2,4", "2"), ("1,30\n2,60", "30")):
        (tmp_path / "t.csv").write_text(f"x,y\n{rows}\n")
        assert read("`derive: fit.w, data: t.csv`", base=str(tmp_path)).text == slope


def test_column_names_stay_text(tmp_path):
    names = "<b>*a*</b> $x$", "</script><u>price ($)"
    (tmp_path / "t.csv").write_text(",".join(names) + "\n1,2\n2,4\n3,7\n")
    page = read(block("data: t.csv", "show: [data, fit, fitted, playground]"), base=str(tmp_path))
    assert all(page.text.count(name) >= 3 for name in names)
    assert not {"u", "em"} & set(page.tags) and "<b>*" not in page.html


def test_one_line_of_configuration_builds_a_site_and_a_mistake_stops_it(tmp_path):
    (docs := tmp_path / "project" / "docs").mkdir(parents=True)
    (config := docs.parent / "mkdocs.yml").write_text(
        "site_name: T\nmarkdown_extensions: [derive.markdown]\n"
    )
    (docs.parent / "t.csv").write_text("x,y\n1,2\n2,9\n")
    (docs / "a.md").write_text(f"# Title\n\n{GRADIENT}\nSlope `derive: fit.w, data: t.csv`.")
    (docs / "b.md").write_text(block("show: nonsense"))
    done = mkdocs(config, tmp_path / "out")
    assert done.returncode and "'b.md'" in done.stderr and "no show 'nonsense'" in done.stderr
    assert "Traceback" not in done.stderr
    (docs / "b.md").unlink()
    assert mkdocs(config, tmp_path / "out").returncode == 0
    page = Reading((tmp_path / "out" / "a" / "index.html").read_text(encoding="utf-8"))
    assert BY_W in page.tex and "Slope 7." in page.text and "<title>Title - T" in page.html


def test_zensical_builds_several_pages_that_call_compiled_solvers(tmp_path):
    require("zensical")
    (tmp_path / "docs").mkdir()
    (tmp_path / "mkdocs.yml").write_text("site_name: T\nmarkdown_extensions: [derive.markdown]\n")
    for k in range(3):
        fit = block(f"model: sigmoid(w{k}*x + b)", "loss: cross-entropy", "show: [fit, contours]")
        (tmp_path / "docs" / f"p{k}.md").write_text(GRADIENT + fit)
    subprocess.run([sys.executable, "-m", "zensical", "build"], cwd=tmp_path, check=True)
    assert BY_W in Reading((tmp_path / "site" / "p2" / "index.html").read_text(encoding="utf-8")).tex


@pytest.mark.parametrize(
    ("name", "config", "watch"),
    [
        ("mkdocs.yml", "site_name: T\nmarkdown_extensions: [derive.markdown]\n", 'watch: ["tables/t.csv"]'),
        (
            "zensical.toml",
            '[project]\nsite_name = "T"\nmarkdown_extensions = {"derive.markdown" = {}}\n',
            'watch = ["tables/t.csv"]',
        ),
    ],
    ids=["yaml", "toml"],
)
def test_zensical_never_shows_the_numbers_of_an_old_data_file(tmp_path, name, config, watch):
    require("zensical")
    project = tmp_path / "elsewhere"
    (project / "docs").mkdir(parents=True)
    (project / "tables").mkdir()
    (project / "docs" / "index.md").write_text("Slope `derive: fit.w, data: tables/t.csv`.")

    def build(slope):
        (project / "tables" / "t.csv").write_text(f"x,y\n0,0\n1,{slope}\n")
        command = [sys.executable, "-m", "zensical", "build", "-f", f"elsewhere/{name}"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    (project / name).write_text(config)
    stopped = build(3)
    assert stopped.returncode and watch in stopped.stderr
    (project / name).write_text(config + watch)
    for slope in (4, 6):
        assert build(slope).returncode == 0
        assert f"Slope {slope}." in (project / "site" / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("show", "model", "loss"),
    [
        ("hessian", "sigmoid(p*x + q3)", "cross-entropy"),  # Entry by entry.
        ("hessian", "p*x + q3*x^2 + r*x^3 + s", "logcosh"),  # Compact.
        ("hessian", "p*tanh(q3*x + r) + s", "squared"),  # Several indices.
        ("closed-form", "p*x + q3", "squared"),
        ("closed-form", "p*x + q3*x^2 + r", "squared"),  # The normal equations.
        ("determinant", "p*x + q3", "squared"),
        ("step-bound", "p*x + q3", "squared"),
    ],
)
def test_a_corrupted_second_derivative_stops_the_build(monkeypatch, show, model, loss):
    right = hessian._shortest
    monkeypatch.setattr(hessian, "_shortest", lambda *args: 2 * right(*args))
    with pytest.raises(ValueError, match="a check failed: the Hessian"):
        read(block(f"show: {show}", f"model: {model}", f"loss: {loss}"))


MANUAL = (ROOT / "docs" / "manual" / "blocks.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "example", [text for _, text in re.findall(r"(?ms)^(`{3,})markdown\n(.*?)^\1$", MANUAL)]
)
def test_every_example_in_the_manual_runs(example):
    page = read(example)
    assert "derive" not in page.text and {"math", "svg"} & set(page.tags)
