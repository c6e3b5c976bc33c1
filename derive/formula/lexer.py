"""Text to tokens. Plain text, Unicode, NumPy and TeX all come out in one spelling."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from derive.formula.names import GREEK


class Token(NamedTuple):
    kind: str
    """number, name, sign, transpose, mark (of an example), below (a subscript on no name), other or end.
    A `function` is a name that its spelling shows to be one, as those of \\tan and np.tan do."""
    text: str
    position: int
    gap: str = ""
    """What stands before it: nothing, a space or a new line."""
    style: str = ""
    """Of a name: bold for an array, and word if its letters are marked as belonging together."""

    def is_sign(self, *signs: str) -> bool:
        return self.kind == "sign" and self.text in signs


BRACKETS = {"(": ")", "[": "]", "{": "}"}

_SIZE = r"\\(?:left|right|middle|[bB]igg?[lrm]?)(?![A-Za-z])\s*"
_SPACE = re.compile(
    r"(?:\s|[$~]|\\[ ,;:!()\[\]]|\\(?:q?quad|displaystyle|nonumber)(?![A-Za-z])"
    r"|\\(?:begin|end)\{(?:equation|align|aligned|gather)\*?\})+"
)
_RAISED = r"\s*(?:\^|\*\*)\s*"
_T = r"(?:T|⊤|\\top|\\intercal|\\(?:mathsf|mathrm|text|rm|sf)\s*(?:T|\{\s*(?:T|\\top)\s*\}))"
_AFTER_T = r"(?:(?!\w)|(?=[α-ω]|(?:[A-Z][_0-9]*)?[xX][_0-9]*\b))"  # In x^Tc, the exponent is Tc.
_TRANSPOSE = rf"{_RAISED}(?:[({{]\s*{_T}\s*[)}}]|(?!T){_T}|T{_AFTER_T})|ᵀ|⊤|\.T\b"
_IN_ROUND = r"(?:\\left)?\(\s*(?P<label>[0-9]+|[A-Za-z])\s*(?:\\right)?\)"
_IN_SQUARE = r"\[\s*(?P<label>[0-9]+|[A-Za-z])\s*\]"
_LABELS = [
    re.compile(pattern)
    for pattern in (
        rf"{_RAISED}\{{\s*{_IN_ROUND}\s*(?P<transposed>{_T})?\s*\}}",
        rf"{_RAISED}\{{\s*{_IN_SQUARE}\s*(?P<transposed>{_T})?\s*\}}",
        rf"{_RAISED}{_IN_SQUARE}",
        rf"{_RAISED}\(\s*(?P<label>i)\s*\)",
        rf"{_RAISED}\(\s*\(\s*(?P<label>i)\s*\)\s*\)",
        "⁽(?P<label>[⁰¹²³⁴-⁹]+|[ⁱʲᵏⁿˡ])⁾",
    )
]
"""Superscripts that are not powers: they mark an example, as in x^(i), or a layer, as in W^{[1]}."""

_SAME = dict.fromkeys("×∗", "*") | dict.fromkeys("−–", "-") | {"**": "^", "÷": "/", "⋅": "·", "∘": "⊙"}
_SAME |= {"==": "=", ":=": "=", "≈": "=", "≤": "<=", "≥": ">=", "≠": "!=", "∥": "‖", "||": "‖"}
_SIGNS = {
    r"\\cdot": "·",
    r"\\(times|ast)": "*",
    r"\\div": "/",
    r"\\(odot|circ)": "⊙",
    r"\\leq?": "<=",
    r"\\geq?": ">=",
    r"\\neq?": "!=",
    r"\\lt": "<",
    r"\\gt": ">",
    r"\\approx": "=",
    r"\\(vert|mid)": "|",
    r"\\Vert": "‖",
    r"\\[dt]?frac": "frac",
    r"\\sqrt": "√",
}
"""TeX's commands for signs."""

_PHRASES: dict[str, list[tuple[str, str]]] = {
    rf"(\\left|\\[bB]igg?l)\s*(\\\||\\Vert)|({_SIZE})?\\lVert": [("function", "norm"), ("sign", "(")],
    rf"(\\left|\\[bB]igg?l)\s*(\||\\vert)|({_SIZE})?\\lvert": [("function", "abs"), ("sign", "(")],
    rf"({_SIZE})?\\langle|⟨": [("function", "dot"), ("sign", "(")],
    rf"(\\right|\\[bB]igg?r)\s*(\\?\||\\[vV]ert)|({_SIZE})?\\(r[vV]ert|rangle)|⟩": [("sign", ")")],
    r"\\begin\{(d?cases|array\}\{[lcr]+)\}|\\\{": [("sign", "{")],
    r"\\end\{(d?cases|array)\}|\\\}|\\right\.": [("sign", "}")],
    r"\\\\": [("sign", ";")],
    r"\\\|": [("sign", "‖")],
    r"&\s*=": [("sign", "=")],
    r"(,\s*)?&\s*\\\w+\{\s*(otherwise|else)[\s.]*\}": [("name", "otherwise")],
    r"(,\s*)?&(\s*\\\w+\{\s*(if|for)\s*\})?": [("name", "if")],
    r"\\(mathrm|text)\{e\}|(np|numpy|jnp|math)\.e\b": [("sign", "e")],
    r"(np|numpy|jnp|math|torch)\.pi\b|π(?![0-9_₀-₉])": [("name", "pi")],
    r"\.dot(?=\()": [("sign", "@")],
    "½": [("sign", "frac"), ("number", "1"), ("number", "2")],
    _TRANSPOSE: [("transpose", "^T")],
    _SIZE: [],
} | {rf"{command}(?![A-Za-z])": [("sign", sign)] for command, sign in _SIGNS.items()}
"""Spellings that always give the same tokens. The first that matches is taken."""
_PHRASE = re.compile("|".join(f"(?P<p{k}>{pattern})" for k, pattern in enumerate(_PHRASES)))

_MODULE = r"(?:np|numpy|jnp|jax|math|torch|tf|scipy|sympy|sp|F)\.(?:(?:linalg|special|nn|math|numpy)\.)?"
_LETTER = "A-Za-zΑ-ΡΣ-Ωα-ωµϵϑϕ"
_WORD = rf"(?:[{_LETTER}]\u0302|[ŷŶ{_LETTER}])(?:(?!y\u0302)[{_LETTER}0-9₀-₉]|_(?![{{\\]))*"
_GREEK = rf"\\(?:var)?({'|'.join(GREEK)})(?![A-Za-z])"
_BOLD = ("mathbf", "boldsymbol", "bm", "vec", "textbf", "pmb", "overrightarrow")
_STYLE = rf"\\({'|'.join(_BOLD)}|mathit|mathrm|mathcal|mathbb|text|operatorname|(?:wide)?hat)(?![A-Za-z])\s*"
_BELOW = r" *_\{((?:[^{}]|\{[^{}]*\})+)\}|_(\\[A-Za-z]+(?:\{\w+\})?|[0-9]+|[^\W\d_]+)|([₀-₉]+)"


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def _subscript(match: re.Match[str]) -> str:
    """_{w,b} is w_b, and _{\\mathrm{max}} is max."""
    text = re.sub(rf"{_STYLE}|[\\{{}}\s\u20d7]", "", _plain(match[match.lastindex or 0]))
    return text.replace(",", "_")


class _Scanner:
    def __init__(self, text: str) -> None:
        self.typed = text
        # Unicode has bold and italic alphabets, from U+1D400 on, which stand for the plain letters.
        self.text = "".join(_plain(c) if "𝐀" <= c <= "𝟿" or c == "ℎ" else c for c in text)
        self.at = 0
        self.doubles_bars = all(len(bars) == 2 for bars in re.findall(r"(?<!\\)\|+", text))
        """Whether || is the norm's sign. It is not in |a||b|."""

    def take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        match = re.compile(pattern).match(self.text, self.at)
        if match:
            self.at = match.end()
        return match

    def tokens(self) -> Iterator[Token]:
        gap = ""
        while True:
            if space := self.take(_SPACE):
                gap = "\n" if "\n" in space[0] else " "
            start = self.at
            if start == len(self.text):
                yield Token("end", "", start)
                return
            for kind, text, *style in self.next():
                yield Token(kind, text, start, gap, *style)
                gap = ""

    def next(self) -> list[tuple[str, ...]]:
        """The kind, the text and any style of each token that the next piece of text gives."""
        if label := self.label():
            return [("mark", label[0]), *label[1]]
        if digits := self.take(r"\\[dt]?frac\s*([0-9])([0-9]?)"):  # \frac12
            return [("sign", "frac"), *(("number", digit) for digit in digits.groups() if digit)]
        if phrase := self.take(_PHRASE):
            return list(list(_PHRASES.values())[int(str(phrase.lastgroup)[1:])])
        if number := self.take(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+−]?[0-9]+)?"):
            return [("number", _plain(number[0]))]
        if raised := self.take("(⁻?)([⁰¹²³⁴-⁹]+)"):
            minus = [("sign", "-")] if raised[1] else []
            return [("sign", "^"), ("sign", "{"), *minus, ("number", _plain(raised[2])), ("sign", "}")]
        if function := self.take(rf"{_MODULE}(\w+)"):
            return [("function", function[1])]
        if name := self.name():
            return name
        if command := self.take(r"\\([A-Za-z]+)(?:_\{?(2|10)\}?)?"):
            return [("function", command[1] + (command[2] or ""))]
        if below := self.take(_BELOW):
            return [("below", _subscript(below))]
        if self.doubles_bars and self.take(r"\|\|"):
            return [("sign", "‖")]
        if sign := self.take(r"\*\*|[<>=!:]=|[-+*/^@()\[\]{},;<>=|‖∥√·⋅×∗⊙∘−–÷≤≥≠≈]"):
            return [("sign", _SAME.get(sign[0], sign[0]))]
        self.at += 1
        return [("other", self.text[self.at - 1])]

    def label(self) -> tuple[str, list[tuple[str, ...]]] | None:
        """A superscript that is no power, and the transpose that may share its braces."""
        for pattern in _LABELS:
            if match := self.take(pattern):
                transposes = match.groupdict().get("transposed")
                return _plain(match["label"]), [("transpose", "^T")] if transposes else []
        return None

    def letters(self, in_braces: bool) -> str:
        if in_braces and (match := self.take(rf"(?:{_GREEK}\s*|\\_|[{_LETTER}0-9])+(?=\s*\}})")):
            return re.sub(r"\\var|\\|\s", "", match[0]) if not match[0][0].isdigit() else ""
        if match := self.take(_GREEK):
            return match[1]
        match = self.take(_WORD)
        return match[0] if match else ""

    def name(self) -> list[tuple[str, ...]]:
        start, styles, braces = self.at, [], 0
        while style := self.take(_STYLE):
            styles.append(style[1])
            braces += bool(self.take(r"\{\s*"))
        is_command = self.text.startswith("\\", self.at)
        word = re.sub("^ŷ", "yhat", re.sub("^Ŷ", "Yhat", _plain(self.letters(braces > 0))))
        word = word.replace("\u0302", "hat")
        if word and {"hat", "widehat"} & set(styles):
            word += "hat"
        if self.take("\u20d7") or "BOLD" in unicodedata.name(self.typed[start], ""):
            styles.append("vec")
        subscript = self.take(_BELOW)
        if not word or not self.take(rf"(\s*\}}){{{braces}}}"):
            self.at = start
            return []
        if subscript := subscript or self.take(_BELOW):
            word += f"_{_subscript(subscript)}"
        if not re.fullmatch(rf"[{_LETTER}0-9_]+", word):  # As in x_{i-1}.
            return [("other", self.text[start : self.at])]
        if is_command and word == "sigma" and re.match(rf"\s*({_SIZE})?[({{\[]", self.text[self.at :]):
            word = "σ"
        word = {"y_hat": "yhat", "π": "pi", "log_2": "log2", "log_10": "log10"}.get(word, word)
        if set(styles) & set(_BOLD):
            return [("name", word, "bold")]
        if "operatorname" in styles:
            return [("function", word)]
        return [("name", word, "word" if styles else "")]


def tokens(text: str) -> Iterator[Token]:
    r"""
    >>> [token.text for token in tokens(r"\theta_{0} \cdot np.exp(x₁)")]
    ['theta_0', '·', 'exp', '(', 'x1', ')', '']
    """
    return _Scanner(text).tokens()


def name_in(text: str) -> str:
    """A name that is given apart from any formula, as the formulas would spell it."""
    first, *rest = tokens(text)
    return first.text if first.kind == "name" and len(rest) == 1 else text
