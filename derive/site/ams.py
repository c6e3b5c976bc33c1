r"""Everyday TeX that math-core lacks, respelt as TeX that it has.

>>> respelt(r"x \tag{1}", display=True)
'\\begin{equation*}x \\tag{1}\\end{equation*}'
"""

import re

from derive.site.macros import Macros, argument, joined, tokens
from derive.site.typeset import text

_STAND_INS = Macros()
_STAND_INS.expanded(r"""
\def\substack#1{\begin{subarray}{c}#1\end{subarray}}
\def\mbox{\text} \def\hbox{\text} \def\ensuremath#1{#1} \def\cr{\\} \def\ref{\eqref}
\def\pmb{\boldsymbol} \def\mathbbm{\mathbb} \def\mathds{\mathbb}
\def\dotsc{\ldots} \def\dotso{\ldots} \def\dotsb{\cdots} \def\dotsm{\cdots} \def\dotsi{\cdots}
\def\cancelto#1#2{\cancel{#2}^{#1}}
\newcommand{\smash}[2][]{{#2}}
\newenvironment{split}{\begin{aligned}}{\end{aligned}}
\newenvironment{displaymath}{}{}
\newenvironment{alignedat}[1]{\begin{aligned}}{\end{aligned}}
\newenvironment{alignat}[1]{\begin{align}}{\end{align}}
\newenvironment{alignat*}[1]{\begin{align*}}{\end{align*}}
\newenvironment{flalign}{\begin{align}}{\end{align}}
\newenvironment{flalign*}{\begin{align*}}{\end{align*}}
""")
_SPELLINGS = [  # What no macro can express.
    (r"\\begin\{smallmatrix\}", r"{\\scriptstyle\\begin{matrix}"),
    (r"\\end\{smallmatrix\}", r"\\end{matrix}}"),
    (r"\\(left|[bB]igg?l?) *<", r"\\\1\\langle "),
    (r"\\(right|[bB]igg?r?) *>", r"\\\1\\rangle "),
]
_OPERATOR = re.compile(r"\\(?P<command>mathop|operatorname\*?) *\{(?P<name>(?:[^{}]|\{[^{}]*\})*)\}")
_ENCODED = "ddtext"
_TEXT = (r"\text", r"\textrm", r"\textbf", r"\textit")
_EQUATIONS = re.compile(r"\\begin\{(equation|align|gather|multline)\*?\}")
_TAG_OR_LABEL = re.compile(r"\\(?:tag\*?|label) *\{[^{}]*\}")


def _maths_out_of_text(tex: str) -> str:
    r"""\text{if $x$ is} becomes \text{if }{x}\text{ is}."""
    rest = tokens(tex)
    done = []
    while rest:
        token = rest.popleft()
        if token not in _TEXT:
            done.append(token)
            continue
        in_text = True
        done += [token, "{"]
        for inner in argument(rest):
            if inner in ("$", r"\(", r"\)"):
                in_text = not in_text
                done += ["}", token, "{"] if in_text else ["}", "{"]
            else:
                done.append(inner)
        done.append("}")
    return joined(done)


def _plain_operator(found: re.Match[str]) -> str:
    r"""math-core takes only letters as a name. \mathop{\rm argmin} and \mathop{\arg\min} both mean one."""
    name = re.sub(r"\\(?:mathrm|rm|text|textrm|operatorname)\b|[{}]", "", found["name"])
    name = re.sub(r"\\(arg|min|max|sup|inf|lim)(?![a-z])", r"\\,\1", name).strip().removeprefix(r"\,")
    name = name.replace(r"\!\,", "")
    if not re.fullmatch(r"(?:[A-Za-z ]|\\[,; ])+", name):
        return found[0]
    command = "operatorname" if found["command"] == "operatorname" else "operatorname*"
    return rf"\{command}{{{name}}}"


def _encoded(found: re.Match[str]) -> str:
    """math-core takes only a few characters in a tag or a label, so any other text goes through in hex."""
    command, words = found["command"], found["words"]
    if re.fullmatch("[A-Za-z0-9.:_-]*", words):
        return found[0]
    if command.startswith("tag"):
        words = words.replace("$", "")
    return rf"\{command}{{{_ENCODED}{words.encode().hex()}}}"


def decoded(mathml: str) -> str:
    """With the text of its tags and labels back."""
    return re.sub(
        f"{_ENCODED}((?:[0-9a-f]{{2}})+)", lambda found: text(bytes.fromhex(found[1]).decode()), mathml
    )


def _eqnarray_as_align(found: re.Match[str]) -> str:
    """It has an & on each side of the relation, where align has one before."""
    rows = re.sub(r"&([^&\n]{0,20}?)&", r"&\1 ", found["rows"])  # No relation has a longer name.
    return rf"\begin{{align{found['star']}}}{rows}\end{{align{found['star']}}}"


def _as_equation(tex: str) -> str:
    """math-core breaks lines, and takes a tag or a label, only in an environment."""
    marks = "".join(_TAG_OR_LABEL.findall(tex))
    body = _TAG_OR_LABEL.sub("", tex)
    if r"\\" in re.sub(r"(?s)\\begin\{.*\\end\{", "", body):
        body = rf"\begin{{gathered}}{body}\end{{gathered}}"
    if not marks:
        return body
    name = "equation*" if r"\tag" in marks else "equation"
    return rf"\begin{{{name}}}{body}{marks}\end{{{name}}}"


def respelt(tex: str, display: bool) -> str:
    for pattern, replacement in _SPELLINGS:
        tex = re.sub(pattern, replacement, tex)
    eqnarray = r"(?s)\\begin\{eqnarray(?P<star>\*?)\}(?P<rows>.*?)\\end\{eqnarray\*?\}"
    tex = re.sub(eqnarray, _eqnarray_as_align, tex)
    tex = _OPERATOR.sub(_plain_operator, _STAND_INS.expanded(tex))
    tex = re.sub(r"\\(?P<command>tag\*?|label|eqref) *\{(?P<words>[^{}\\]*)\}", _encoded, tex)
    tex = _maths_out_of_text(tex)
    return _as_equation(tex) if display and not has_rows(tex) else tex


def has_rows(tex: str) -> bool:
    """Whether it is set across the page, with room for a number beside each row."""
    return bool(_EQUATIONS.search(tex))
