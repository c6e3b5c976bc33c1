"""Adding the extension to a site changes its maths and its blocks, and nothing else."""

import html
import logging
import re
import textwrap

import markdown
import pytest

from tests.site.reading import Reading, block

USUAL = [
    *("abbr", "admonition", "attr_list", "def_list", "footnotes", "md_in_html", "smarty", "tables", "toc"),
    *(f"pymdownx.{name}" for name in ("highlight", "inlinehilite", "magiclink", "snippets", "superfences")),
    *(f"pymdownx.{name}" for name in ("betterem", "caret", "details", "keys", "mark", "tabbed", "tilde")),
]
SITES = {
    "bare": {"fenced_code": {}},
    "usual": {name: {} for name in USUAL},
    "generic": {name: {} for name in USUAL} | {"pymdownx.arithmatex": {"generic": True}},
    "scripts": {name: {} for name in USUAL} | {"pymdownx.arithmatex": {}},
}
everywhere = pytest.mark.parametrize("site", SITES)
with_arithmatex = pytest.mark.parametrize("site", ["generic", "scripts"])
BAD = block("show: nonsense")


def alone(source, site):
    return markdown.markdown(source, extensions=list(SITES[site]), extension_configs=SITES[site])


def with_us(source, site="usual", **options):
    configs = {"derive.markdown": options} | SITES[site]
    page = markdown.markdown(source, extensions=list(configs), extension_configs=configs)
    assert "\x02" not in page
    return page


NOT_MATHS = [
    "It is $5 and $10, or $5-$10, US$3 or US$4.",
    "Set $HOME/$USER and $PATH:$PWD, then ${a}-${b}.",
    "Rated $$ by some and $$ by others, or $$$.",
    "- $$\n- $$\n- $",
    "$$\n\nThis is a paragraph.\n\n# Title\n\n$$",
    r"As in \[1\], \[2, 3\], \[x\] and \[see the notes\], with \[^1\].",
    r"Doubled: \\(x\\) and \\[y\\].",
    "![the $x$ axis, `derive: m`](a.png) ![$y$][i]\n\n[i]: b.png '$z$'",
    '[a](b.md "from $x$") [c](d_(1)$x$.md) [e](<f $x$.md>) [$5](g.md) or [5$](h.md)',
    "<https://a.org/?$top=1&$skip=2> and https://a.org/$x$/y and <a$b$@c.org>",
    "$5 [here](https://a.org/$x)",
    r"<code>$x$ \(y\) \$z</code>, <kbd>$a$</kbd> and <span title='$x$ > 1'>b</span>",
    "Text <script>f($a$, `derive: m`)</script> <!-- $x$ `derive: nonsense` --> more",
    "<pre>\n$$\na\n\n+ b\n$$\n</pre>\n\n<script>\n$$\n\nx$$\n</script>",
    "<div>\n$$\n\nx^2\n$$\n</div>",
    "`$x$`, ``$`y`$``, `#!python $z$`, and $5 for `a$`",
    "Code:\n\n    $$\n    a\n\n    + b\n    $$\n\nMore",
    "```tex\n$$\na\n\n+ b\n$$\n```" + "\n",
    '*a*{ title="$x$" }',
    f"<!--\n{BAD}-->\n\nAfter",
    f"Before <!-- not yet\n{BAD}--> after",
    f"<pre>\n{BAD}</pre>",
    f"Code:\n\n    a\n{textwrap.indent(BAD, '    ')}    b\n\nMore",
    f"Code:\n\n{textwrap.indent(BAD, '    ')}\nMore",
    r"Start with \begin{document} and end with \end{document}.",
]


@everywhere
@pytest.mark.parametrize("source", NOT_MATHS)
def test_what_is_not_maths_is_unchanged(source, site):
    assert with_us(source, site) == alone(source, site)


def test_escaped_round_brackets_are_maths_only_if_they_hold_some():
    words = r"A \(small\) study \(2020\), \(e.g. 5\)."
    assert with_us(words) == alone(words, "usual")
    assert Reading(with_us(r"\(x\) is \(2\) \(or so\)")).tex == ["x", "2"]


LINES = "a_1 * b_1\n=\n\n+ c\n- d\n> e\n\n1. f"
DISPLAYS = [
    f"$$\n{LINES}\n$$",
    f"$${LINES}$$",
    f"\\[\n{LINES}\n\\]",
    f"\\begin{{gather*}}\n{LINES}\n\\end{{gather*}}",
]


@pytest.mark.parametrize("site", ["usual", "generic"])
@pytest.mark.parametrize("display", DISPLAYS)
@pytest.mark.parametrize(
    ("opening", "margin"),
    [
        ("", ""),
        ("Text\n", ""),
        ("- item\n\n", "    "),
        ("1. item\n", "   "),
        ("", "> "),
        ("!!! note\n", "    "),
        ('=== "Tab"\n', "    "),
        ("Term\n:   Means\n\n", "    "),
        ("A[^1]\n\n[^1]: Note\n\n", "    "),
    ],
)
def test_a_display_stays_whole_and_the_page_around_it_is_unchanged(opening, margin, display, site):
    def page(body):
        return f"{opening}{textwrap.indent(body, margin, lambda line: line.strip() or '>' in margin)}\n\nEnd"

    ours = with_us(page(display), site)
    (tex,) = Reading(ours).tex
    assert "a_1*b_1=+c-d>e1.f" in tex
    rest = re.sub('(?s)<div hidden.*?</div>\n|<span class="dd-equations.*?</button></span></span>', "", ours)
    assert rest == alone(page("FORMULA"), site).replace("FORMULA", "")


@everywhere
@pytest.mark.parametrize(
    "source",
    [
        *(r"So \(x^2\).", r"So \[x^2\] holds", "So $$x^2$$ holds", "其中$x^2$是", "_$x^2$_", "[$x^2$](a.md)"),
        *("$5 or $x^2$", "`$` and $x^2$", "| a |\n| - |\n| $x^2$ |", "<b>$x^2$</b>", "$$x^2$$"),
    ],
)
def test_each_delimiter_is_typeset(source, site):
    assert Reading(with_us(source, site)).tex == ["x^2"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_block_runs_where_tabs_are_preserved(ending):
    nested = textwrap.indent(block("show: model"), "\t")
    source = f"```make\na:\n\tb\n```\n\n- item\n\n{nested}".replace("\n", ending)
    configs = {"derive.markdown": {}, "pymdownx.superfences": {"preserve_tabs": True}}
    page = Reading(markdown.markdown(source, extensions=list(configs), extension_configs=configs))
    assert page.tex == [r"\hat{y}=wx+b"] and "\tb" in page.text


def test_a_price_does_not_take_the_dollar_of_later_maths():
    assert Reading(with_us(r"At $5, \(a\)s and **$x$**.")).tex == ["a", "x"]


def test_maths_may_look_like_html_or_a_link():
    assert Reading(with_us("$a<b$ and $c>d$, $E[f](x)$, $n![0,1]$")).tex == [
        "a<b",
        "c>d",
        "E[f](x)",
        "n![0,1]",
    ]


@pytest.mark.parametrize(
    ("tex", "shown"),
    [
        (r"x \tag{3.1}", "x(3.1)"),
        (r"x \tag{<式 1$'$>} \label{my first}", "x(<式1'>)"),
        (r"\mathop{\arg\min}\limits_w \mathop{\rm E}_x", "argminwEx"),
        (r"\begin{aligned} a &= b \tag{A} \end{aligned}", "a=b(A)"),
        (r"\begin{equation}\begin{split} a &= b \\ &= c \end{split}\end{equation}", "a=b=c(1)"),
        (r"\begin{align} a &= b \nonumber \\ &= c \end{align}", "a=b=c(1)"),
        (r"\begin{multline*} a \\ + b \end{multline*}", "a+b"),
        (r"\begin{eqnarray*} a &=& b \end{eqnarray*}", "a=b"),
        (r"\begin{alignat*}{2} a &= b \end{alignat*}", "a=b"),
        (r"\begin{cases} 1 & \mbox{if $x>0$} \end{cases}", "{1ifx>0"),
        (r"\sum_{\substack{i \\ j}} \left< a \right>", "∑ij⟨a⟩"),
        (r"\mathop{\mathrm{argmin}}\limits_w \operatorname*{arg\,max}_v", "argminwargmaxv"),
        (r"\begin{smallmatrix} a & b \end{smallmatrix} \dotsc", "ab..."),
        (r"\bm{x} {\rm d} \color{red}{y} \widetilde{z}", "𝒙dyz~"),
    ],
)
def test_everyday_ams_tex_is_typeset(tex, shown):
    page = Reading(with_us(f"$${tex}$$"))
    assert re.sub(r"[\s\u2061\u2063]", "", page.text) == shown
    assert page.tex == [tex.replace(" ", "")]


def test_equations_are_numbered_and_referred_to_in_the_order_of_the_page():
    source = r"""See $\eqref{b}$, \eqref{a} and $\ref{b}$.

- \begin{equation} x \label{a} \end{equation}

$$y \label{b}$$"""
    assert Reading(with_us(source)).text.split() == ["See", "(2),", "(1)", "and", "2.", "x(1)", "y(2)"]


@pytest.mark.parametrize(
    ("definition", "use", "meaning"),
    [
        (r"\newcommand{\R}{\mathbb{R}}", r"\R^n", r"\mathbb{R}^n"),
        (r"\newcommand\p[2][x]{#1_#2}", r"\p1 \p[y]{2}", "x_1y_2"),
        (r"\def\vx{\mathbf{x}}", r"\hat\vx", r"\hat{\mathbf{x}}"),
        (r"\DeclareMathOperator*{\am}{am}", r"\am_w", r"\operatorname*{am}_w"),
        (r"\let\old\vec \renewcommand{\vec}[1]{\old{#1}'}", r"\vec a", r"\vec{a}'"),
        (
            r"\newenvironment{m}{\begin{matrix}}{\end{matrix}}",
            r"\begin{m}a\end{m}",
            r"\begin{matrix}a\end{matrix}",
        ),
    ],
)
def test_a_macro_holds_for_the_rest_of_its_page_and_no_other(definition, use, meaning):
    converter = markdown.Markdown(extensions=["derive.markdown"])
    assert Reading(converter.convert(f"> - $${definition}$$\n\n${use}$")).tex == [meaning]
    assert meaning not in Reading(converter.reset().convert(f"${use}$")).tex


@with_arithmatex
@pytest.mark.parametrize(
    "source",
    [r"So $\ce{a<b}$.", r"\(\ce{a}\)", "$$\n\\ce{a_1}\n$$", r"\[\ce{a}\]", r"\begin{align}\ce{a}\end{align}"],
)
def test_what_we_cannot_typeset_goes_to_arithmatex(source, site, caplog):
    def tight(page):
        return re.sub(r">\s+<", "><", page)

    assert tight(with_us(source, site)) == tight(alone(source, site))
    assert not caplog.records


@with_arithmatex
def test_arithmatex_gets_values_and_macros(site):
    source = "$\\def\\k{\\kappa}$\n\n$$\n\\ce{A} \\k = `derive: m`\n$$\n\n$$m = `derive: m`$$"
    page = with_us(source, site)
    assert re.search(r'<div class="arithmatex">.*\\ce\{A\} \\kappa = \\text\{8\}', page, re.DOTALL)
    assert Reading(page).tex == [r"m=\text{8}"]
    assert re.search(r'<span hidden[^>]*><span class="arithmatex">.*\\def\\k', page)


def test_one_typesetter_keeps_all_the_numbers():
    source = r"$$\ce{A} \label{a}$$ \begin{equation}x\end{equation} $\eqref{a}$ $y$"
    page = with_us(source, "generic")
    assert Reading(page).tex == ["y"] and page.count('class="arithmatex"') == 3


@pytest.mark.parametrize("source", [r"$\nosuch{a_1 * b_1 * <i>}$", r"$\def\a{\a\a}\a$", r"\(\eqref{none}\)"])
def test_with_no_typesetter_it_stays_as_typed_with_a_warning(source, caplog):
    assert with_us(source) == f"<p>{html.escape(source)}</p>"
    (record,) = caplog.records
    assert record.levelno == logging.WARNING and source in record.getMessage()


@everywhere
def test_math_false_leaves_maths_alone(site):
    source = "\n\n".join([r"# A $\alpha$", r"$a_1 * b_1 *$ \(x\) \$5 $\nosuch$", *DISPLAYS, *NOT_MATHS[:6]])
    assert with_us(source, site, math=False) == alone(source, site)


@with_arithmatex
def test_math_false_still_computes(site):
    source = "{0} $m = {0}$\n\n$$\nm = {0}\n$$"
    ours = with_us(source.format("`derive: m`"), site, math=False)
    assert ours.replace("\n", "") == alone(
        source.format(r"\text{8}").replace(r"\text{8}", "8", 1), site
    ).replace("\n", "")


@pytest.mark.parametrize("site", ["usual", "generic", "scripts"])
def test_a_heading_keeps_its_anchor(site):
    source = "# The rate $\\alpha_t$\n\n## $L_2$ loss\n\n## $L_2$ loss\n\n## $x$ { #mine }\n\n## $y$ {.big}"
    anchors = re.compile(r'<h\d[^>]* id="([^"]*)"')
    assert anchors.findall(with_us(source, site)) == anchors.findall(alone(source, site))


@pytest.mark.parametrize("opening", ["[^1]: Note\n\n    ", "[^1]: Note\n    ", "[^1]:\n    ", "[^1]: "])
@pytest.mark.parametrize("keys", [("show: model",), ("show: model", "question: Why?")])
def test_a_block_runs_in_a_footnote(opening, keys):
    page = with_us(f"A[^1]\n\n{opening}{textwrap.indent(block(*keys), '    ').lstrip()}")
    note = page[page.index('<li id="fn:1">') :]
    assert Reading(note).tex == [r"\hat{y}=wx+b"] and "footnote-backref" in note and "<p><div" not in note


@pytest.mark.parametrize(
    ("keys", "use"),
    [
        ("modle: w*x", block("show: cost")),
        ("model: w*x +", block("show: cost")),
        ("loss: sqared", "`derive: m`"),
        ("data: missing.csv", block("show: fit")),
        ("y: nosuch, data: engel", block("show: fit")),
        ("start: {q: 1}", block("show: path")),
        ("alpha: fast", block("show: path")),
        ("hyper: {gamma: 1}, update: momentum", block("show: path")),
        ("steps: -1", block("show: path")),
        ("digits: 0", "$`derive: limit`$"),
        ("detail: some", block("show: gradient")),
        ("views: [fti]", block("show: playground")),
        ("of: q", block("show: gradient")),
    ],
)
def test_a_mistake_under_page_is_blamed_on_the_block_that_set_it(keys, use):
    with pytest.raises(ValueError, match=r"^derive block 1, at line 1: ") as caught:
        with_us(f"{block(f'page: {{{keys}}}')}\n{use}")
    assert keys in str(caught.value)


@pytest.mark.parametrize("keys", ["show: chord", "show: gradient\nof: q", "show: path\nalpha: fast"])
def test_a_blocks_own_mistake_is_not_blamed_on_the_page(keys):
    with pytest.raises(ValueError, match=r"^derive block 2, "):
        with_us(block("page: {model: a*x + c, alpha: 0.1}") + block(keys))


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ("show: path\nupdate: theta = theta - alpha*sign(g)", "`alpha:"),
        ("show: path\nmodel: log(w)*x\nstart: {w: -1}", "`start:"),
    ],
)
def test_advice_names_a_key_and_no_flag(keys, advice):
    with pytest.raises(ValueError, match=advice) as caught:
        with_us(block(keys))
    assert "--" not in str(caught.value)


def test_a_fit_has_the_digits_that_are_asked_for():
    keys = "show: fit", "model: w*x", "data: {x: [1, 2, 3], y: [2, 4, 7]}"
    for digits in (3, 9):
        text = Reading(with_us(block(*keys, f"digits: {digits}"))).text
        assert re.search(rf"{31 / 14:.{digits}g}(?![0-9])", text)
