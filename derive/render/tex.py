"""Trees to TeX that KaTeX, MathJax, LaTeX with amsmath, and the site's typesetter all read."""

import re

from derive.formula.arrays import BAR
from derive.formula.functions import FUNCTIONS
from derive.formula.names import GREEK, split
from derive.formula.printing import ATOM, PRODUCT
from derive.formula.spec import Spec
from derive.formula.tree import Node, is_slope_name, unmarked
from derive.render.notation import Notation, first, is_simple, last

_BREAK = "\v"  # Where a line may break. It never leaves this module.
_LONG = 110
_MOST_COLUMNS = 10  # The most that amsmath allows in a bmatrix.
_COMMANDS = {letter: f"\\{word} " for word, letter in GREEK.items()}
_COMMANDS |= {"_": r"\_", "ς": r"\varsigma ", "ŷ": r"\hat{y}", "∇": r"\nabla "}
_COMMANDS |= dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧο", "ABEZHIKMNOPTYXo", strict=True))
_SIGNS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne", "←": r"\leftarrow", "×": r"\times", "|": r"\mid"}


def _whole(text: str) -> str:
    return text.replace(_BREAK, "")


def _letters(word: str, style: str) -> str:
    text = "".join(_COMMANDS.get(letter, letter) for letter in word)
    return text if len(word) == 1 or word.replace(",", "").isdigit() else f"\\{style}{{{text}}}"


def _bold(stem: str) -> str:
    letters = "".join(_COMMANDS.get(letter, letter) for letter in stem).strip()
    return rf"\boldsymbol{{{letters}}}" if "\\" in letters else rf"\mathbf{{{letters}}}"


def name_tex(name: str, bold: bool = False, indices: str = "") -> str:
    if name.endswith(BAR):
        return rf"\bar{{{name_tex(name.removesuffix(BAR), bold)}}}"
    stem, subscript, primes = split(name)
    has_hat = stem[1:] == "hat"
    stem = stem[0] if has_hat else stem
    text = _bold(stem) if bold else _letters(stem, "mathit")
    if has_hat:
        text = rf"\hat{{{text}}}"
    below = [_letters(subscript, "mathrm")] if subscript else []
    if indices:
        below.append(indices)
    return text + (f"_{{{','.join(below)}}}" if below else "") + primes


class Tex(Notation):
    """`mark` is a TeX template, with # for the part that a step changed."""

    dot = f" {_BREAK}\\cdot "
    entrywise = f" {_BREAK}\\odot "

    def __init__(self, spec: Spec, mark: str = "#") -> None:
        super().__init__(spec)
        self.marking = mark

    def tex(self, node: Node) -> str:
        return _whole(self(node))

    def pieces(self, node: Node) -> list[str]:
        """The same TeX, cut where a line may break. Each piece is valid by itself."""
        pieces = [piece.strip() for piece in self(node).split(_BREAK) if piece.strip()]
        return [("{}" if k and piece[0] in "+-" else "") + piece for k, piece in enumerate(pieces)]

    def inline(self, node: Node) -> str:
        return f"${self.tex(node).strip()}$"

    def bracket(self, text: str) -> str:
        tall = any(command in text for command in (r"\frac", r"\sum", r"\prod", r"\binom", r"\begin"))
        if len(text) > _LONG and r"\begin" not in text:
            size = "bigg" if tall else "big"
            return f"\\{size}l({text}\\{size}r)"
        if tall:
            return f"\\left({_whole(text)}\\right)"
        return f"\\bigl({_whole(text)}\\bigr)" if "(" in text else f"({_whole(text)})"

    def opens_bracket(self, text: str) -> bool:
        text = text.removeprefix(self.marking.partition("#")[0])
        return text.startswith(("(", r"\left(", r"\bigl(", r"\biggl("))

    def join(self, sign: str, term: str) -> str:
        return f" {_BREAK}{sign} {term}"

    def between(self, left: Node, right: Node) -> str:
        worded = any(n.op == "name" and len(split(n.text)[0]) > 1 for n in (left, right))
        # TeX ignores plain spaces, so two bars in a row would join into one.
        barred = first(right).op == "mean" and (first(last(left)).op == "mean" or last(left).text == "sqrt")
        space = r"\," if worded or barred or right.op == "call" else ""
        return f"{space} {_BREAK if left.args else ''}"

    def between_arrays(self, left: Node, right: Node) -> str:
        return r"\," if first(right).op == "call" else " "

    def ones(self, node: Node) -> str:
        return r"\mathbf{1}"

    def diag(self, node: Node) -> str:
        return r"\operatorname{diag}" + self.bracket(self(node.args[0]))

    def inverse(self, node: Node) -> str:
        return self.held(node.args[0], ATOM) + "^{-1}"

    def entry(self, node: Node) -> str:
        array, *indices = node.args
        return name_tex(array.text, indices="".join(index.text for index in indices)) + self._example(array)

    def _example(self, name: Node, more: str = "") -> str:
        """What is raised after a name: the mark of the example, if it is under a Σ, and `more`."""
        raised = (f"({self.letter})" if self.summing and name.op == "data" else "") + more
        return f"^{{{raised}}}" if raised else ""

    def sigma(self, index: Node | None = None, sign: str = "") -> str:
        command = r"\prod" if sign else r"\sum"
        if index:
            return f"{command}_{{{index.text}}} "
        return f"{command}_{{{self.letter}={self.first}}}^{{{self.tex(self.last)}}} "

    def number(self, node: Node) -> str:
        digits, _, exponent = node.text.lower().partition("e")
        if not exponent:
            return digits
        return ("" if digits == "1" else rf"{digits} \times ") + f"10^{{{int(exponent)}}}"

    def name(self, node: Node) -> str:
        return name_tex(node.text, bold=bool(node.axes))

    def data(self, node: Node) -> str:
        return self.name(node) + self._example(node)

    def div(self, node: Node) -> str:
        return f"\\frac{{{self.tex(node.args[0])}}}{{{self.tex(node.args[1])}}}"

    def _base(self, node: Node) -> str:
        """Ready for a superscript."""
        raised = unmarked(node).op == "call" and self._raises_e(unmarked(node))
        return self.bracket(self(node)) if raised else self.held(node, ATOM)

    def pow(self, node: Node) -> str:
        base, exponent = node.args
        # 2e3 is printed as a product, which a slash would not hold together.
        simple = exponent.op == "div" and all(not u.args and self.level(u) > PRODUCT for u in exponent.args)
        return (
            f"{self._base(base)}^{{{'/'.join(map(self, exponent.args)) if simple else self.tex(exponent)}}}"
        )

    def _raises_e(self, node: Node) -> bool:
        argument = node.args[0]
        if unmarked(argument).text == "T":  # It would be a transpose.
            return False
        return node.text == "exp" and argument.size() < 9 and all(n.op != "div" for n in argument.walk())

    def call(self, node: Node) -> str:
        if node.text == "where":
            return self._cases(node)
        if self._raises_e(node):
            return f"\\mathrm{{e}}^{{{self.tex(node.args[0])}}}"
        if node.text == "factorial":
            return f"{self.held(node.args[0], ATOM)}!"
        if node.text == "binomial":
            return rf"\binom{{{self.tex(node.args[0])}}}{{{self.tex(node.args[1])}}}"
        inside = ", ".join(map(self, node.args))
        if node.text == "norm":
            return rf"\left\|{_whole(inside)}\right\|"
        function = FUNCTIONS.get(node.text)  # J(w, b) is a call too.
        if function and function.tex and not self.has_inner_bars(node):
            return function.tex.replace("#", _whole(inside))
        if function and function.tex_name and (node.text != "sigmoid" or self.sigmoid_is_sigma):
            return function.tex_name + self.bracket(inside)
        letter = len(split(node.text)[0]) == 1
        head = name_tex(node.text) if letter else _letters(node.text, "operatorname")
        return head + self.bracket(inside)

    def _cases(self, node: Node) -> str:
        rows = [
            self.tex(value) + (rf" & \text{{if }} {self.tex(test)}" if test else r" & \text{otherwise}")
            for value, test in self.cases(node)
        ]
        return r"\left\{\begin{array}{ll}" + r" \\ ".join(rows) + r"\end{array}\right\}"

    def compare(self, node: Node) -> str:
        return self(node.args[0]) + self.join(_SIGNS.get(node.text, node.text), self(node.args[1]))

    def partial(self, node: Node) -> str:
        u, variables = node.args[0], self.denominator(node)
        order = f"^{{{len(variables)}}}" if len(variables) > 1 else ""
        if self.is_gradient(node):
            below = f"_{{{self.tex(variables[0])}}}" if self.names_variable(node) else ""
            return rf"\nabla{order}{below} {self.tex(u)}"
        below = r" \, ".join(rf"\partial {self.tex(v)}" for v in variables)
        if order and len(set(variables)) == 1:
            below = rf"\partial {{{_whole(self.held(variables[0], ATOM))}}}{order}"
        if is_simple(u):
            return rf"\frac{{\partial{order} {self.tex(u)}}}{{{below}}}"
        return rf"\frac{{\partial{order}}}{{{below}}} {self.differentiated(u)}"

    def mean(self, node: Node) -> str:
        return f"\\overline{{{_whole(self.apart(node.args[0], False))}}}"

    def transpose(self, node: Node) -> str:
        (u,) = node.args
        if not u.args and u.axes and self.summing and not is_slope_name(u.text):
            return self.name(u) + self._example(u, r"\top")
        return self._base(u) + r"^{\top}"

    def matrix(self, node: Node) -> str:
        rows = [" & ".join(map(self.tex, row.args)) for row in node.args]
        if any(re.search(r"\\(sum|frac)", row) for row in rows):
            rows = [r"\displaystyle " + row.replace(" & ", r" & \displaystyle ") for row in rows]
        body, columns = r" \\ ".join(rows), len(node.args[0].args)
        if columns > _MOST_COLUMNS:
            return rf"\left[\begin{{array}}{{{'c' * columns}}}{body}\end{{array}}\right]"
        return rf"\begin{{bmatrix}}{body}\end{{bmatrix}}"

    def mark(self, node: Node) -> str:
        return _BREAK.join(self.marking.replace("#", piece) for piece in self(node.args[0]).split(_BREAK))
