"""Text to a tree. Nothing is executed, and a mistake is pointed at."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from derive.formula import hints, tree
from derive.formula.arrays import ARRAY_FUNCTIONS
from derive.formula.functions import FUNCTIONS
from derive.formula.names import is_input
from derive.formula.program import Program
from derive.formula.source import FormulaError, Source
from derive.formula.tree import Node
from numeric.errors import InputError

MAX_LENGTH = 5000
MAX_NESTING = 30

_TOKEN = re.compile(
    r"(?P<number>([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+−]?[0-9]+)?)"
    r"|(?P<name>(y\u0302|ŷ|[A-Za-zΑ-ΡΣ-Ωα-ωµϵϑϕ])[A-Za-zΑ-ΡΣ-Ωα-ω0-9_₀-₉]*)"
    r"|(?P<raised>⁻?[⁰¹²³⁴-⁹]+)"
    r"|(?P<transpose>\^T\b|ᵀ|\.T\b)"
    r"|(?P<sign>\*\*|[<>=!]=|[-+*/^@(),;<>·⋅×∗−–÷≤≥≠])"
    r"|(?P<other>\S)"
)
_SAME = dict.fromkeys("·⋅×∗", "*") | dict.fromkeys("−–", "-") | {"**": "^", "÷": "/", "==": "="}
_SAME |= {"≤": "<=", "≥": ">=", "≠": "!=", "ŷ": "yhat", "y_hat": "yhat", "π": "pi"}
_HINTS = {
    "=": "Give only the right-hand side, as in w*x + b.",
    "|": "Write abs(...) for an absolute value.",
    ",": "Put ; between definitions, as in z = w*x + b; yhat = sigmoid(z). Write decimals with a point.",
    ":": "Define a name with =, as in z = w*x + b; yhat = sigmoid(z).",
    ".": "Write functions without a prefix, as in exp(x).",
    "[": "Use round brackets, and x1, x2, ... for several inputs.",
}
_DEFINED = re.compile(r"[\w\u0302]+\s*=(?!=)")
_RAISED = r"(\^|\*\*)\s*"
_MARKS = (
    (
        re.compile(rf"{_RAISED}[({{\s]*(\\left)?\(\s*i\s*(\\right)?\)|⁽ⁱ⁾"),
        "this is the mark of an example, not a power.",
        "Leave it out, as in w*x + b: the formula is for one example. If i is an exponent, write ^i.",
    ),
)
"""Superscripts that would be misread as powers: the pattern, the problem and the hint."""


class Token(NamedTuple):
    kind: str
    text: str
    position: int


def tokens(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        kind, start = match.lastgroup or "", match.start()
        word = match[0] if kind in ("sign", "other") else unicodedata.normalize("NFKC", match[0])
        if kind == "raised":
            yield Token("sign", "^", start)
            if word.startswith("−"):
                yield Token("sign", "-", start)
            yield Token("number", word.lstrip("−"), start)
        else:
            yield Token(kind, _SAME.get(word, word).replace("−", "-"), start)
    yield Token("end", "", len(text))


class _Parser:
    def __init__(self, source: Source, defined: Mapping[str, Node]) -> None:
        self.text, self.role, self.places = source.text, source.role, source.places
        self.defined = dict(defined)
        self.rest = tokens(self.text)
        self.next = self.last = next(self.rest)
        self.depth = 0

    def error(self, problem: str, hint: str = "", at: Token | None = None) -> FormulaError:
        return FormulaError(self.role, self.text, (at or self.next).position, problem, hint)

    def advance(self) -> Token:
        self.last, self.next = self.next, next(self.rest, self.next)
        return self.last

    def take(self, *signs: str) -> bool:
        return self.next.kind == "sign" and self.next.text in signs and bool(self.advance())

    def unexpected(self, wanted: str) -> FormulaError:
        kind, text, _ = self.next
        if kind == "end":
            return self.error(f"the formula ends where {wanted} should follow.")
        if (kind in ("name", "number") or text == "(") and (
            self.last.kind != "sign" or self.last.text == ")"
        ):
            hint = hints.for_product(self.text[: self.last.position], self.last.text, text)
            return self.error("an operator is missing.", hint)
        comparing = text[0] in "<>" and "Comparisons go in where(condition, a, b)."
        return self.error(f"expected {wanted}, not {text!r}.", comparing or _HINTS.get(text, ""))

    def expect(self, sign: str) -> None:
        if not self.take(sign):
            raise self.unexpected(repr(sign))

    def deeper(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(f"the formula is nested more than {MAX_NESTING} deep.")

    def definition(self) -> tuple[Token | None, Node]:
        """One line of a program: its name, if it has one, and its formula."""
        name = None
        if _DEFINED.match(self.text, self.next.position) and self.next.kind == "name":
            name = self.advance()
            self.advance()
        formula = self.sum()
        if name:
            self.defined[name.text] = tree.data(name.text)
        on_new_line = "\n" in self.text[self.last.position : self.next.position]
        if not (self.take(";") or self.next.kind == "end" or (on_new_line and name)):
            raise self.unexpected("an operator")
        return name, formula

    def placed(self, node: Node, *starts: int) -> Node:
        if len(starts) == len(node.args):
            self.places.setdefault(node, starts)
        return node

    def sum(self) -> Node:
        starts, terms = [self.next.position], [self.product()]
        while self.take("+", "-"):
            starts.append(self.next.position)
            terms.append(tree.neg(self.product()) if self.last.text == "-" else self.product())
        return self.placed(tree.add(*terms), *starts)

    def product(self) -> Node:
        depth, start = self.depth, self.next.position
        if self.take("-"):
            self.deeper()
            node = tree.neg(self.product())
        else:
            starts, factors = [start], [self.side_by_side()]
            while self.take("*", "/", "@"):
                sign, after = self.last.text, self.next.position
                if sign == "*":
                    starts.append(after)
                    factors.append(self.side_by_side())
                else:
                    join = tree.div if sign == "/" else tree.matmul
                    left = self.placed(tree.mul(*factors), *starts)
                    starts, factors = [start], [self.placed(join(left, self.side_by_side()), start, after)]
                    self.deeper()
            node = self.placed(tree.mul(*factors), *starts)
        self.depth = depth
        return node

    def side_by_side(self) -> Node:
        starts, factors = [self.next.position], [self.factor()]
        while "transpose" in (f.op for f in factors) and (self.next.kind == "name" or self.next.text == "("):
            starts.append(self.next.position)
            factors.append(self.factor())
        return self.placed(Node("beside", tuple(factors)), *starts) if factors[1:] else factors[0]

    def factor(self) -> Node:
        self.deeper()
        start = self.next.position
        if self.take("-", "+"):
            node = tree.neg(self.factor()) if self.last.text == "-" else self.factor()
        else:
            node = self.atom()
            if self.next.kind == "transpose":
                node = self.placed(tree.transpose(node), self.advance().position)
            if self.take("^"):
                after, exponent = self.next.position, self.factor()
                node = tree.call("exp", exponent) if node == tree.name("e") else tree.power(node, exponent)
                self.placed(node, start, after)
        self.depth -= 1
        return node

    def atom(self) -> Node:
        if self.take("("):
            node = self.sum()
            self.expect(")")
            return node
        if self.next.kind not in ("number", "name"):
            raise self.unexpected("a number, a name or '('")
        token = self.advance()
        word = token.text
        if token.kind == "number":
            digits, _, exponent = word.lower().partition("e")
            if len(word) > 100 or abs(int(exponent or 0)) + len(digits.partition(".")[0]) > 301:
                raise self.error("a number may have 100 digits and lie between 1e-300 and 1e300.", at=token)
            return Node("number", text=word)
        starts_line = "\n" in self.text[token.position : self.next.position]
        if (word in FUNCTIONS or not starts_line) and self.take("("):
            return self.call(token)
        if word in FUNCTIONS:
            raise self.error(f"{word} is a function.", f"Give it an argument: {word}(x).", token)
        if word in self.defined:
            return self.defined[word]
        return tree.data(word) if is_input(word) or word in ("y", "yhat") else tree.name(word)

    def call(self, token: Token) -> Node:
        word = token.text
        if word not in FUNCTIONS and word not in ARRAY_FUNCTIONS:
            raise self.error(f"there is no function {word}.", hints.for_function(word), token)
        wanted = FUNCTIONS[word].arguments if word in FUNCTIONS else "u" * ARRAY_FUNCTIONS[word]
        starts = [self.next.position]
        args = [self.condition() if wanted[0] == "c" else self.sum()]
        while self.take(","):
            starts.append(self.next.position)
            args.append(self.sum())
        self.expect(")")
        while wanted == "uv" and len(args) > 2:  # max(a, b, c, d) is max(max(a, b), max(c, d)).
            pairs = [tree.call(word, *pair) for pair in zip(args[::2], args[1::2], strict=False)]
            args = pairs + args[2 * len(pairs) :]
        if len(args) != len(wanted):
            raise self.error(f"{word} takes {len(wanted)} argument(s), not {len(args)}.", at=token)
        return self.placed(tree.call(word, *args), *starts)

    def condition(self) -> Node:
        left = self.sum()
        if not self.take("<", "<=", ">", ">=", "=", "!="):
            raise self.unexpected("a comparison such as < or >=")
        sign = self.last.text
        return tree.compare(left, sign, self.sum())


def _opened(source: Source, defined: Mapping[str, Node]) -> _Parser:
    text, role = source.text, source.role
    if not text.strip():
        raise InputError(f"the {role} is empty.")
    if len(text) > MAX_LENGTH:
        raise InputError(f"the {role} has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    for pattern, problem, hint in _MARKS:
        if mark := pattern.search(text):
            raise FormulaError(role, text, mark.start(), problem, hint)
    return _Parser(source, defined)


def parse(text: str, role: str = "formula") -> Node:
    """The tree of `text`. `role` names it in messages.

    >>> [term.op for term in parse("w*x - 1").args]
    ['mul', 'neg']
    """
    return read_formula(Source(role, text), {})


def read_formula(source: Source, defined: Mapping[str, Node]) -> Node:
    """`defined` has the quantities that the model names."""
    parser = _opened(source, defined)
    node = parser.sum()
    if parser.next.kind != "end":
        raise parser.unexpected("an operator")
    return node


def parse_program(text: str, role: str = "model") -> Program:
    """Definitions such as `z = w*x + b`, split by `;` or lines. The last is yhat if it has no name.

    >>> [name.text for name in parse_program("z = w*x + b; sigmoid(z)").definitions]
    ['z', 'yhat']
    """
    return read_program(Source(role, text))


def read_program(source: Source) -> Program:
    parser, text, role = _opened(source, {}), source.text, source.role
    if equation := re.match(r"\s*\w+\s*\([\w\s,]*\)\s*=(?!=)", text):
        raise FormulaError(role, text, equation.end() - 1, "this is an equation.", _HINTS["="])
    lines = [parser.definition()]
    while parser.next.kind != "end":
        if lines[-1][0] is None:
            raise parser.error("the line before this one has no name.", "Start it with one, as in z = ...")
        lines.append(parser.definition())
    return _linked(parser, lines)


def _linked(parser: _Parser, lines: list[tuple[Token | None, Node]]) -> Program:
    """Tells the defined names from the parameters, and refuses any that could be taken for one."""
    definitions: dict[Node, Node] = {}
    names: dict[Node, Node] = {}
    for k, (token, formula) in enumerate(lines):
        is_last = k == len(lines) - 1
        word = token.text if token else "yhat"
        if word in ("y", "pi", "e") or is_input(word) or word in FUNCTIONS:
            hint = _HINTS["="] if len(lines) == 1 else "Give it another name. The prediction is yhat."
            raise parser.error(f"{word} has a meaning already, and cannot be defined.", hint, token)
        if word == "yhat" and not is_last:
            raise parser.error("yhat is the prediction, so it must be defined last.", at=token)
        if tree.name(word) in names:
            raise parser.error(f"{word} is defined twice.", f"Number them: {word}1, {word}2.", token)
        if token and any(word in earlier.names() for _, earlier in lines[: k + 1]):
            raise parser.error(f"{word} is used before it is defined.", "Put its line first.", token)
        if not is_last and not any(word in later.names() for _, later in lines[k + 1 :]):
            raise parser.error(f"{word} is never used.", "The last line is the prediction.", token)
        names[tree.name(word)] = tree.data(word)
        definitions[names[tree.name(word)]] = formula.substitute(names)
    return Program(definitions)


_template = cache(parse)
"""The formulas of the rules and the tables, which are few and never change."""


def fill(template: str, **parts: Node) -> Node:
    """A formula from one of the tables, with trees in place of its names. `c != 0` is the condition c."""
    table = {tree.name(key): part for key, part in parts.items()}
    table |= {tree.compare(key, "!=", tree.ZERO): part for key, part in table.items() if part.op == "compare"}
    return _template(template).replace(table)
