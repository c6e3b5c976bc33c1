"""What a reader copies compiles."""

import html
import re
import subprocess

from derive import Problem
from tests.site.building import built_site
from tests.site.reading import block, read
from tests.site.tools import require

GREEK = [chr(code) for code in (*range(ord("Α"), ord("Ρ") + 1), *range(ord("Σ"), ord("Ω") + 1))]
GREEK += [chr(code) for code in range(ord("α"), ord("ω") + 1)]
PROBLEMS = [
    ("w*x + b",),
    ("sigmoid(w*x + b)", "cross-entropy", "abs(w)"),
    ("rate_of_change*exp(k_1*x)^2 + ŷ0 + Δt + max(ϵ, 2e-3)", "huber"),
    (r"\theta^T x", "squared", "0.1*norm(theta)^2"),
    ("z1 = W1 @ x + b1; h = relu(z1); yhat = softmax(W2 @ h + b2)", "cross-entropy", "sum(abs(W1))"),
    ("w @ (sigmoid(G @ x)*(U @ x)) + x^T A x + exp(-norm(x - mu)^2)", "hinge"),
]
BLOCKS = [
    block("show: model", f"model: x*({' + '.join(GREEK)})"),
    block("show: [hessian, closed-form]", f"model: {' + '.join(f'w{k}*x{k}' for k in range(1, 13))}"),
]


def sources(markup):
    return [html.unescape(tex) for tex in re.findall("<annotation [^>]*>(.*?)</annotation>", markup)]


def chains(page):
    """As copy.js joins the steps. The browser tests hold it to this."""
    for chain in re.findall('(?s)<div class="dd-chain">.*?class="dd-copy"', page):
        first, *steps = sources(chain)
        yield f"\\begin{{aligned}}\n{first} &" + " \\\\\n&".join(steps) + "\n\\end{aligned}"


def formulas(page):
    return [*sources(page), *chains(page)]


def pasted(tex):
    """An environment that is a display of its own is pasted bare."""
    is_display = re.match(r"\\begin\{(equation|align|gather|multline)\*?\}", tex)
    return tex if is_display else rf"\[ {tex} \]"


def assert_compiles(parts, tmp_path):
    opening = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (tmp_path / "all.tex").write_text("\n\n".join([opening, *parts, r"\end{document}"]), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    assert "Missing character" not in (tmp_path / "all.log").read_text(errors="replace")


def test_every_formula_of_the_site_and_the_latex_format_compile(tmp_path, tmp_path_factory):
    require("pdflatex")
    pages = [page.read_text(encoding="utf-8") for page in built_site(tmp_path_factory).rglob("*.html")]
    count = sum(page.count('<div class="dd-chain">') for page in pages)
    assert count == sum(len(list(chains(page))) for page in pages) > 0
    pages.append(read("\n".join(BLOCKS)).html)
    copied = sorted({tex for page in pages for tex in formulas(page)})
    assert len(copied) > 200
    parts = [pasted(tex) for tex in copied] + [Problem(*problem).show("latex") for problem in PROBLEMS]
    assert_compiles(parts, tmp_path)


def test_an_authors_formula_compiles_without_the_rest_of_its_page(tmp_path):
    require("pdflatex")
    page = read(r"""
$$
\newcommand{\vw}{\mathbf{w}} \def\norm#1{\left\|#1\right\|} \DeclareMathOperator*{\argmin}{arg\,min}
\newenvironment{pair}{\begin{pmatrix}}{\end{pmatrix}}
$$

$$\hat\vw = \argmin_\vw \norm{\vw}^2 \tag{1}$$

\begin{align}
\vw &= \begin{pair} 1 \\ 2 \end{pair} % a column
\\ &= \frac\vw\vw \label{last}
\end{align}

\[\begin{split} a &= `derive: m` \\ &= \eqref{last} \end{split}\]
""")
    copied = formulas(page.html)
    assert len(copied) == 3
    assert_compiles(map(pasted, copied), tmp_path)


def test_a_comment_does_not_hide_the_rest_of_the_copied_tex():
    assert read("$$\n5\\% % five in a hundred\n+ b\n$$").tex == [r"5\%+b"]
