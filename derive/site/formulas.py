"""An author's formulas, typeset together: macros, equation numbers and references run through a page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from derive.site import ams, typeset
from derive.site.macros import Macros
from numeric.errors import InputError

_REFERENCE = re.compile(r"\\(eq)?ref *\{([^{}]*)\}")
_LABEL = re.compile(r"\\label *\{([^{}]*)\}")
_NUMBERED = re.compile(r"\\begin\{(?:equation|align|gather|multline)\}")
_SPANS_PIECES = re.compile(r"\\(?:begin|left|color|rm|bf|it|over|choose)\b")
"""What reaches past a \\qquad, so that the formula cannot be cut there."""


@dataclass
class Formula:
    source: str
    """As it was typed, with its delimiters, and with its values put in."""
    tex: str
    display: bool
    punctuation: str = ""
    computed: bool = False
    """Whether it holds a computed value."""
    whole: str = ""
    """The TeX with the page's macros written out."""
    spelt: str = ""
    """That again, for math-core."""
    defines: bool = False
    html: str = ""
    refusal: str = ""
    """Why we cannot typeset it."""


def _read(formula: Formula, macros: Macros) -> None:
    formula.whole = formula.tex
    # The copied TeX is one line, where a comment would hide all that follows it.
    tex = re.sub(r"(\\.)|%.*", r"\1", formula.tex)
    before = dict(macros.known)
    try:
        formula.whole = macros.expanded(tex)
        formula.spelt = ams.respelt(formula.whole, formula.display)
        typeset.converted(formula.spelt, formula.display)
    except InputError as error:
        formula.refusal = str(error)
    formula.defines = macros.known != before


def _refuse_loose_references(formulas: Sequence[Formula], has_typesetter: bool) -> None:
    labels = {label for one in formulas if not one.refusal for label in _LABEL.findall(one.whole)}
    for formula in formulas:
        missing = [label for _, label in _REFERENCE.findall(formula.whole) if label not in labels]
        if missing and not formula.refusal:
            formula.refusal = f"no equation that is typeset on this page has the label {missing[0]}."
    # Two typesetters would each count from 1, and neither would know the other's labels.
    linked = [one for one in formulas if _LABEL.search(one.whole) or _REFERENCE.search(one.whole)]
    if has_typesetter and any(one.refusal for one in linked):
        for formula in (*linked, *(one for one in formulas if _NUMBERED.search(one.spelt))):
            formula.refusal = formula.refusal or "it shares its numbering with one that cannot be typeset."


def _with_plain_references(mathml: str, tex: str) -> str:
    r"""math-core has only \eqref. A \ref has no brackets."""
    for bracketed, label in _REFERENCE.findall(tex):
        if not bracketed:
            mathml = re.sub(rf'(<a href="#{re.escape(label)}">)\(([^<]*)\)', r"\1\2", mathml, count=1)
    return mathml


def _pieces(tex: str) -> list[str]:
    pieces = [piece for piece in re.split(r"(?=\\qquad)", tex) if piece]
    for piece in pieces[:-1]:
        if piece.count("{") != piece.count("}") or _SPANS_PIECES.search(piece):
            return [tex]
    return pieces


def _html(formula: Formula, mathml: str) -> str:
    if not formula.spelt:
        return formula.punctuation
    mathml = _with_plain_references(ams.decoded(mathml), formula.whole)
    if not formula.display:
        return typeset.tied(typeset.element(mathml, False, formula.whole), formula.punctuation)
    if ams.has_rows(formula.spelt) or _REFERENCE.search(formula.spelt):
        return typeset.across(typeset.element(mathml, True, formula.whole))
    return typeset.display(typeset.line(_pieces(formula.spelt), formula.whole))


def typeset_all(formulas: Sequence[Formula], has_typesetter: bool) -> None:
    """Gives each, in the order of the page, its `html` or its `refusal`."""
    macros = Macros()
    for formula in formulas:
        _read(formula, macros)
    _refuse_loose_references(formulas, has_typesetter)
    ours = [formula for formula in formulas if not formula.refusal]
    converted = typeset.converted_together([(formula.spelt, formula.display) for formula in ours])
    for formula, mathml in zip(ours, converted, strict=True):
        try:
            formula.html = _html(formula, mathml)
        except InputError as error:
            formula.refusal = str(error)
