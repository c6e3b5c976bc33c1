"""TeX to MathML. Browsers do not break MathML, so a long formula becomes a row of short ones."""

import re
from collections.abc import Sequence
from html import escape

from math_core import LatexError, LatexToMathML

from numeric.errors import InputError

MARK = r"\mk{#}"
"""The template for the part of a line that a step changed."""

# math-core has no classes, so a colour that nobody uses stands for one.
# What it calls unreliable is a wide accent, such as \widetilde, that some browsers do not stretch.
_CONVERTER = LatexToMathML(
    macros={"mk": r"{\color[RGB]{1,2,3}#1}"}, fancy_error=False, allow_unreliable_rendering=True
)
_REPAIRS = [
    ('style="color:#010203;"', 'class="dd-mark"'),
    # A drawn rule spans its argument in every browser; a stretched character does not. Firefox leaves no
    # room for such a rule under a fraction line or a root, so the space above it has a height.
    ('<mo stretchy="true">\u0332</mo></mover>', '<mspace class="dd-bar" height="0.25em"/></mover>'),
    # Chromium drops a sized bracket that carries a power, unless the bracket has company in a row.
    ("<msup>(<mo minsize=[^>]*>.</mo>)", r"<msup><mrow>\1<mi></mi></mrow>"),
    # Firefox would set ⊙ as large as a Σ.
    (">⊙</mo>", ' largeop="false">⊙</mo>'),
    # The font's primes are raised already.
    ("<msup>(<mi>.</mi>)<mo>([′″])</mo></msup>", r"<mrow>\1<mi>\2</mi></mrow>"),
]
_SIGN = r"[=<>←]|\\(?:le|ge|ne|leftarrow)\b"
_RELATION = re.compile(rf"{_SIGN}|\\qquad\b")
_OPENING, _MOST_OPENINGS = re.compile(r"(\\bigg?)l(?=\()"), 12
"""math-core's time doubles with each that is left open. A plain sized bracket looks much the same."""
_STACKED = re.compile("<m(?:frac|su[bp]|under|over|sqrt|root|table|multiscripts)")
COPY = '<button class="dd-copy" type="button" aria-label="Copy the TeX"></button>'


def text(words: str) -> str:
    """Words that neither HTML, Markdown nor a script that looks for dollar signs will act on."""
    return escape(re.sub(r"[\x00-\x1f]", " ", words)).replace("$", "&#36;")


def _affordable(tex: str) -> str:
    return _OPENING.sub(r"\1", tex) if len(_OPENING.findall(tex)) > _MOST_OPENINGS else tex


def _repaired(mathml: str) -> str:
    """And without the math element around it."""
    for pattern, replacement in _REPAIRS:
        mathml = re.sub(pattern, replacement, mathml)
    return mathml[mathml.index(">") + 1 : mathml.rindex("<")]


def converted(tex: str, display: bool) -> str:
    try:
        return _repaired(_CONVERTER.convert_with_local_state(_affordable(tex), displaystyle=display))
    except LatexError as error:
        raise InputError(f"this TeX cannot be typeset: {tex}\n  At character {error}") from None


def converted_together(formulas: Sequence[tuple[str, bool]]) -> list[str]:
    """With one count of equations, and one set of labels. Each must be known to convert."""
    affordable = [(_affordable(tex), display) for tex, display in formulas]
    return [_repaired(mathml) for mathml in _CONVERTER.convert_all(affordable)]


def element(mathml: str, display: bool, source: str | None = None) -> str:
    """A search excerpt is plain text, so it gets only inline maths that is one row of symbols."""
    attributes = ' displaystyle="true"' if display else ""
    if display or _STACKED.search(mathml):
        attributes += " data-search-exclude"
    if source is not None:
        tex = text(source.strip())
        note = f'<annotation encoding="application/x-tex" data-search-exclude>{tex}</annotation>'
        mathml = f"<semantics><mrow>{mathml}</mrow>{note}</semantics>"
    return f"<math{attributes}>{mathml}</math>"


def _maths(pieces: Sequence[str], source: str, display: bool) -> list[str]:
    """One element for each piece. The first keeps the TeX of the whole."""
    needs_company = rf"^(?={_SIGN}|\\[co]dot)|(?<=\\mk\{{)(?=[-+] |\\[co]dot|\\sum)"
    spaced = (re.sub(needs_company, "{}", piece) for piece in pieces)
    first, *rest = (converted(piece, display) for piece in spaced)
    return [element(first, display, source), *(element(mathml, display) for mathml in rest)]


def tied(math: str, punctuation: str) -> str:
    """The punctuation after maths stays on its line."""
    return f'<span class="dd-tied">{math}{punctuation}</span>' if punctuation else math


def inline(pieces: Sequence[str], source: str, punctuation: str = "") -> str:
    """Maths in a sentence."""
    *parts, last = _maths(pieces if len(source) > 40 else [source], source, False)
    return "<wbr>".join([*parts, tied(last, punctuation)])


def _recut(pieces: Sequence[str]) -> list[str]:
    """A Σ stays with its factor, and a long bracket of bare numbers may break."""
    joined = re.sub(r"\v(?=(\\mk\{)?\\sum)", " ", "\v".join(pieces))
    return re.sub(r"(?<=\v)\([0-9. +]{40,}\)", lambda run: run[0].replace(" +", "\v{}+"), joined).split("\v")


def line(pieces: Sequence[str], source: str) -> str:
    """Displayed maths that breaks before an equals sign if that is enough, and elsewhere if not."""
    sides: list[str] = []
    pieces = _recut(pieces)
    for piece, math in zip(pieces, _maths(pieces, source, True), strict=True):
        if not sides or _RELATION.match(piece):
            sides.append("")
        sides[-1] += math
    return f'<span class="dd-line">{"".join(f"<span>{side}</span>" for side in sides)}</span>'


def display(*lines: str) -> str:
    rows = "".join(f'<span class="dd-equation">{shown}{COPY}</span>' for shown in lines)
    return f'<span class="dd-equations">{rows}</span>' if rows else ""


def across(math: str) -> str:
    """A display as wide as the page, so that equation numbers stand at its edge."""
    line = f'<span class="dd-line">{math}</span>'
    return f'<span class="dd-equations dd-across"><span class="dd-equation">{line}{COPY}</span></span>'


def without_source(html: str) -> str:
    """For a heading, whose text is copied into the table of contents."""
    return re.sub("<annotation .*?</annotation>", "", html)
