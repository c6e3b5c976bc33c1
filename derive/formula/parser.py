"""Tokens to a tree. Nothing is executed, a mistake is pointed at, and what has two readings is refused."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from derive.formula import hints, tree
from derive.formula.arrays import ARRAY_FUNCTIONS, is_call, varies
from derive.formula.equations import Line, lines
from derive.formula.functions import (
    FUNCTIONS,
    IN_LIKELIHOODS,
    NORMALISERS,
    RESERVED,
    SHORTHANDS,
    function_named,
)
from derive.formula.lexer import BRACKETS, Token
from derive.formula.names import LETTER, factors_in, is_input, looks_like_function, spelled, standard
from derive.formula.printing import formula_text
from derive.formula.program import Program
from derive.formula.source import FormulaError, Source
from derive.formula.tree import YHAT, Node

MAX_NESTING = 30

_BARS = {"|": "abs", "‖": "norm"}
_JOINS = {"/": Node("div"), "@": Node("matmul"), "·": Node("beside", text="·"), "⊙": Node("beside", text="⊙")}
_CASE_WORDS = ("if", "otherwise", "else")

Placed = tuple[int, Node]
"""A part of a formula, and where it starts."""


class Vocabulary(NamedTuple):
    """What is known of the names before a formula is read."""

    inputs: Collection[str] = ()
    """Those that are not called x."""
    whole: Collection[str] = ()
    """Names that are never taken apart, such as constants."""
    defined: Mapping[str, Node] = {}
    has_arrays: bool = False
    is_likelihood: bool = False
    """If so, it may use y! and the functions `IN_LIKELIHOODS`."""


def shows_arrays(found: Sequence[Line]) -> bool:
    """Whether these are formulas in arrays. If so, `inference` tells what their products mean."""
    for line in found:
        for token, after in zip(line.formula, line.formula[1:], strict=False):
            is_called = token.kind == "function" or (token.kind == "name" and after.is_sign(*BRACKETS))
            if is_called and function_named(token.text) in (*ARRAY_FUNCTIONS, "dot", "transpose"):
                return True
            if token.kind == "transpose" or token.style == "bold" or token.is_sign("@", "⊙", "‖"):
                return True
    return False


def words(found: Sequence[Token], known: Vocabulary) -> Iterator[Token]:
    """With wx as w and x, and each input in its standard spelling."""
    for token in found:
        word = token.text
        if token.kind != "name" or word in (*known.whole, *known.inputs, *known.defined):
            yield token
        elif token.style == "word" or function_named(word):
            yield token._replace(text=standard(word))
        else:
            first, *rest = factors_in(word, known.inputs)
            yield token._replace(text=first)
            yield from (token._replace(text=factor, gap="") for factor in rest)


class Parser:
    """Reads one formula. From the loosest to the tightest: sum, product, side by side, factor, atom."""

    def __init__(self, source: Source, found: Sequence[Token], known: Vocabulary) -> None:
        self.source, self.known = source, known
        self.tokens = list(words(found, known))
        self.at = self.depth = 0
        self.closing = ""
        """The sign that ends the innermost bracket. It tells a bar that closes from one that opens."""

    # Tokens

    def ahead(self, count: int) -> Token:
        return self.tokens[min(self.at + count, len(self.tokens) - 1)]

    @property
    def next(self) -> Token:
        return self.ahead(0)

    @property
    def last(self) -> Token:
        return self.ahead(-1)

    def advance(self) -> Token:
        self.at += 1
        return self.last

    def take(self, *signs: str) -> bool:
        return self.next.is_sign(*signs) and bool(self.advance())

    def expect(self, sign: str) -> None:
        if not self.take(sign):
            raise self.unexpected(repr(sign))

    def error(self, problem: str, hint: str = "", at: Token | None = None) -> FormulaError:
        return self.source.error((at or self.next).position, problem, hint)

    def two_readings(self, first: str, second: str, at: Token) -> FormulaError:
        return self.error("this has two readings.", f"Write {first} or {second}.", at)

    def unexpected(self, wanted: str) -> FormulaError:
        token = self.next
        if token.kind == "end":
            return self.error(f"the formula ends where {wanted} should follow.")
        if token.kind == "number":
            return self.error("an operator is missing.", "Put one before the number, or take the space away.")
        return self.error(f"expected {wanted}, not {token.text!r}.", hints.for_sign(token.text))

    def deeper(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(f"the formula is nested more than {MAX_NESTING} deep.")

    def placed(self, node: Node, *starts: int) -> Node:
        if len(starts) == len(node.args):
            self.source.places.setdefault(node, starts)
        return node

    def joined(self, join: Callable[..., Node], parts: Sequence[Placed]) -> Node:
        starts, nodes = zip(*parts, strict=True)
        return self.placed(join(*nodes), *starts) if parts[1:] else parts[0][1]

    # Operators

    def formula(self) -> Node:
        node = self.sum()
        if self.next.kind != "end":
            raise self.unexpected("an operator")
        return node

    def sum(self) -> Node:
        terms = [(self.next.position, self.product())]
        while self.take("+", "-"):
            start, is_subtracted = self.next.position, self.last.text == "-"
            terms.append((start, tree.neg(self.product()) if is_subtracted else self.product()))
        return self.joined(tree.add, terms)

    def product(self) -> Node:
        depth, start = self.depth, self.next.position
        if self.take("-"):
            self.deeper()
            factors = [(start, tree.neg(self.product()))]
        else:
            factors = self.side_by_side()
        while self.take("*", *_JOINS):
            sign, after = self.last.text, self.next.position
            if sign == "*" or (sign == "·" and not self.known.has_arrays):
                factors += self.side_by_side()
                continue
            left = self.joined(tree.mul, factors)
            right = self.divisor(left) if sign == "/" else self.joined(tree.mul, self.side_by_side())
            factors = [(start, self.placed(_JOINS[sign]._replace(args=(left, right)), start, after))]
            self.deeper()
        self.depth = depth
        return self.joined(tree.mul, factors)

    def divisor(self, top: Node) -> Node:
        node, token = self.factor(), self.next
        if self.factor_follows():
            a, b, c = map(hints.held, (top, node, self.factor()))
            raise self.two_readings(f"{a}/({b}*{c})", f"({a}/{b})*{c}", token)
        return node

    def factor_follows(self) -> bool:
        token = self.next
        if token.kind in ("name", "function"):
            return token.text not in _CASE_WORDS
        return token.is_sign(*BRACKETS, *_BARS, "frac", "√", "e") and token.text != self.closing

    def side_by_side(self) -> list[Placed]:
        factors = [(self.next.position, self.factor())]
        while self.factor_follows():
            token, before = self.next, factors[-1][1]
            follows_bars = any(is_call(factor, "abs") for _, factor in factors)
            if follows_bars and token.is_sign("|") and self.ahead(1).is_sign("+", "-"):
                raise self.error("these bars pair up in two ways.", "Write abs(...) for each pair.")
            factors.append((token.position, self.factor()))
            if token.is_sign("frac") and before.op == "number" and not factors[-1][1].names():
                a, b = hints.held(before), hints.held(factors[-1][1])
                raise self.two_readings(f"{a}*{b}", f"({a} + {b})", token)
        if self.known.has_arrays:
            return [(factors[0][0], self.joined(lambda *nodes: Node("beside", nodes), factors))]
        return factors

    def factor(self) -> Node:
        self.deeper()
        if self.take("-"):
            node = tree.neg(self.factor())
        elif self.take("+"):
            node = self.factor()
        else:
            node = self.power()
        self.depth -= 1
        return node

    def power(self) -> Node:
        token = self.next
        is_e = token.kind == "name" and token.text == "e" and "e" not in self.known.inputs
        if is_e and self.ahead(1).kind == "transpose":
            hint = "^T is always a transpose. For a power of e, write exp(T)."
            raise self.error("e is a scalar, which has no transpose.", hint)
        if (is_e or token.is_sign("e")) and self.ahead(1).is_sign("^"):
            self.at += 2
            return tree.call("exp", self.exponent(tree.name("e")))
        has_e = "e" in self.source.names
        base = self.marked(self.atom())
        if self.known.is_likelihood and self.next.text == "!":
            self.advance()
            base = tree.call("factorial", base)
        is_bare = self.last is token and token.kind == "name" and base.op == "name"
        if not self.take("^"):
            return base
        after, first = self.next.position, [self.ahead(k).text for k in range(3)]
        if base == tree.name("e"):  # In brackets it is still Euler's number.
            if not has_e:
                del self.source.names["e"]
            return tree.call("exp", self.exponent(base))
        exponent = self.exponent(base)
        if is_bare and self.known.has_arrays and re.fullmatch(r"\([0-9]+\)", "".join(first)):
            raise self.two_readings(f"{base.text}{first[1]} for a layer", f"{base.text}^{first[1]}", token)
        may_end_in_e = is_bare and not token.style and base.text not in self.known.whole
        if may_end_in_e and re.fullmatch(f"{LETTER}x?e", base.text) and varies(exponent):
            u = formula_text(exponent)
            raise self.two_readings(f"{base.text[:-1]}*exp({u})", f"({base.text})^({u})", token)
        return self.placed(tree.power(base, exponent), token.position, after)

    def exponent(self, base: Node) -> Node:
        first, node = self.next, self.factor()
        token, end = self.next, self.last
        after_t = first.text[1:] if first.kind == "name" and first.text[0] == "T" else ""
        if after_t and (self.known.has_arrays or after_t in (*self.known.defined, *self.known.inputs)):
            a = hints.held(base)
            raise self.two_readings(f"{a}^T {after_t}", f"{a}^({first.text})", first)
        # x^2 y and x^2(y + 1) are plain, but e^2x is not.
        is_apart = token.gap or token.kind != "name" or self.source.text[token.position] == "\\"
        is_whole = node.op == "number" or (self.known.is_likelihood and node == tree.Y)  # p^y (1 − p)^(1 − y)
        is_closed = end.kind == "sign" or (is_whole and is_apart)
        if self.factor_follows() and not is_closed:
            minus, size = ("-", node.args[0]) if node.op == "neg" else ("", node)
            a, b, c = map(hints.held, (base, size, self.factor()))
            raise self.two_readings(f"{a}^{minus}({b}*{c})", f"({a}^{minus}{b})*{c}", token)
        return node

    def marked(self, node: Node) -> Node:
        """Reads what may follow an atom and is no power: an example's mark, a transpose, a norm's kind."""
        while self.next.kind in ("mark", "transpose", "below"):
            token = self.advance()
            if token.kind == "transpose":
                self.deeper()
                node = self.placed(tree.transpose(node), token.position)
            elif token.kind == "below":
                if not is_call(node, "norm") or token.text not in ("1", "2", "F"):
                    raise self.error("a subscript goes on a name, or is a norm's 1, 2 or F.", at=token)
                if token.text == "1":
                    node = tree.call("sum", tree.call("abs", *node.args))
            elif token.text.isdigit():
                hint = f"Write x{token.text} for an input, and ^{token.text} for a power."
                raise self.error("a formula is for any one example, so this picks out nothing.", hint, token)
            elif not varies(node):
                hint = f"It goes on the data, as in x^(i). For a power, write ^{token.text}."
                raise self.error("this is the mark of an example, not a power.", hint, token)
        return node

    # Atoms

    def atom(self) -> Node:
        if self.next.is_sign(*BRACKETS, *_BARS):
            return self.group()
        if self.take("e"):
            return tree.call("exp", tree.ONE)
        if self.take("frac"):
            return self.joined(tree.div, [self.tex_argument(), self.tex_argument()])
        if self.take("√"):
            return self.root()
        if self.next.kind not in ("number", "name", "function"):
            raise self.unexpected("a number, a name or '('")
        token = self.advance()
        if token.kind == "number":
            return self.number(token)
        is_called = self.next.is_sign(*BRACKETS) and token.text not in self.known.whole
        if self.known.is_likelihood and token.text in IN_LIKELIHOODS and is_called:
            return self.in_likelihood(token, IN_LIKELIHOODS[token.text])
        if token.kind == "function" or token.text in RESERVED:
            return self.function(token)
        if function_named(token.text) and self.next.is_sign(*BRACKETS):
            return self.function(token)
        return self.name(token)

    def number(self, token: Token) -> Node:
        digits, _, exponent = token.text.lower().partition("e")
        if len(token.text) > 100 or abs(int(exponent or 0)) + len(digits.partition(".")[0]) > 301:
            raise self.error("a number may have 100 digits and lie between 1e-300 and 1e300.", at=token)
        return Node("number", text=token.text)

    def group(self) -> Node:
        opening = self.advance().text
        outer, self.closing = self.closing, BRACKETS.get(opening, opening)
        start, node = self.next.position, self.cases()
        self.expect(self.closing)
        self.closing = outer
        return self.placed(tree.call(_BARS[opening], node), start) if opening in _BARS else node

    def cases(self) -> Node:
        """A sum, or else `a if condition; b otherwise`."""
        rows: list[tuple[Placed, Placed]] = []
        value = self.next.position, self.sum()
        while self.next.text == "if":
            self.advance()
            self.deeper()
            rows.append(((self.next.position, self.condition()), value))
            if not self.take(";"):
                raise self.error("the cases must end in one that holds otherwise.", hints.for_sign("if"))
            value = self.next.position, self.sum()
        if rows and self.next.text == "otherwise":
            self.advance()
            self.take(";")
        self.depth -= len(rows)
        for row in reversed(rows):
            value = row[1][0], self.joined(lambda *args: tree.call("where", *args), [*row, value])
        return value[1]

    def condition(self) -> Node:
        left = self.sum()
        if not self.take("<", "<=", ">", ">=", "=", "!="):
            raise self.unexpected("a comparison such as < or >=")
        sign = self.last.text
        return tree.compare(left, sign, self.sum())

    def tex_argument(self) -> Placed:
        token = self.next
        if token.is_sign("{"):
            return token.position, self.group()
        if token.kind == "number":
            return token.position, self.number(self.advance())
        if token.kind == "name" and re.fullmatch(LETTER, token.text):
            return token.position, self.leaf(self.advance())
        raise self.unexpected("'{'")

    def root(self) -> Node:
        token = self.last
        degree = self.group() if self.next.is_sign("[") else None
        inside = self.group() if self.next.is_sign("(", "{") else self.bare_argument(token, "sqrt")
        return tree.power(inside, tree.div(tree.ONE, degree)) if degree else tree.call("sqrt", inside)

    # Names

    def leaf(self, token: Token) -> Node:
        word = token.text
        self.source.names.setdefault(word, token.position)
        if token.style == "bold":
            self.source.bold.add(word)
        if word in self.known.defined:
            return self.known.defined[word]
        is_data = is_input(word) or word in ("y", "yhat", *self.known.inputs)
        return tree.data(word) if is_data else tree.name(word)

    def name(self, token: Token) -> Node:
        """A name that is no function of ours, but that what follows it may make look like one."""
        word, node = token.text, self.leaf(token)
        if self.next.is_sign("[") and self.ahead(2).is_sign("]", ","):
            raise self.error("a name has no entries to pick.", hints.for_sign("["))
        if self.next.is_sign(*BRACKETS):
            if node == YHAT and self.skip_arguments():
                return node
            if not self.multiplies_bracket(token, node):
                raise self.error(*hints.for_function(word), token)
        elif node.op == "name" and hints.is_function_elsewhere(word):
            is_raised_call = self.next.is_sign("^") and self.ahead(2).is_sign("(")
            if is_raised_call or self.factor_follows():
                raise self.two_readings(f"{word}(…) for a function", f"{word}*… for a factor", token)
        return node

    def skip_arguments(self) -> bool:
        """In a loss, h(x) is the prediction h."""
        count = 2 + (self.ahead(2).kind == "mark")
        word = self.ahead(1).text
        if self.ahead(count).is_sign(")") and (is_input(word) or word in self.known.inputs):
            self.at += count + 1
            return True
        return False

    def multiplies_bracket(self, token: Token, node: Node) -> bool:
        """x(1 − x) and a (x + 1) are products. g(x + 1) may be a function's value, and x(1) an entry."""
        word = token.text
        if word == "pi":
            return True
        if node.op == "data" and word not in self.known.defined:
            return not self.ahead(2).is_sign(")")
        if node.op == "data" or token.style == "bold":
            return bool(self.next.gap) or (not looks_like_function(word) and not self.ahead(2).is_sign(")"))
        return bool(self.next.gap) and not looks_like_function(word)

    # Functions

    def function(self, token: Token) -> Node:
        word = function_named(token.text)
        if not word or (word in ARRAY_FUNCTIONS and self.next.kind == "below"):
            raise self.error(*hints.for_command(token.text), token)
        if token.kind == "name":
            self.source.calls.add(spelled(token.text))
        exponent = None
        if self.take("^"):  # sin^2(x)
            _, exponent = self.tex_argument()
            if exponent.op != "number":
                raise self.two_readings(f"{word}(…)^(…) for a power", "the inverse by its own name", token)
        if self.next.is_sign(*BRACKETS):
            node = self.call(token, word, self.arguments(word))
        else:
            node = self.call(token, word, [(self.next.position, self.bare_argument(token, word))])
        return tree.power(node, exponent) if exponent else node

    def in_likelihood(self, token: Token, word: str) -> Node:
        wanted, args = NORMALISERS.get(word, 1), self.arguments(word)
        if len(args) < wanted and self.next.is_sign("{"):  # \binom{n}{y}
            args.append(self.tex_argument())
        if len(args) != wanted:
            raise self.error(f"{token.text} takes {wanted} argument(s), not {len(args)}.", at=token)
        return tree.call(word, *(arg for _, arg in args))

    def bare_argument(self, token: Token, word: str) -> Node:
        """What a function applies to without brackets, where that is plain: sin x, or sin 2πx."""
        if self.next.kind != "number" and not self.factor_follows():
            raise self.error(f"{word} is a function.", f"Give it an argument: {word}(x).", token)
        factors = [self.factor()]
        while self.next.kind == "name" and self.factor_follows() and self.next.text not in RESERVED:
            factors.append(self.factor())
        node, (*scales, last) = tree.mul(*factors), factors
        is_plain = not scales or (varies(last) and not any(map(varies, scales)) and token.text != "√")
        is_followed = self.next.is_sign("/", "@", *BRACKETS) or (
            self.next.is_sign("*", "·") and not varies(node)
        )
        if is_followed or not is_plain:
            u = formula_text(factors[0])
            raise self.two_readings(f"{word}({u})…", f"{word}({u}…), with brackets", token)
        return node

    def arguments(self, word: str) -> list[Placed]:
        outer, self.closing = self.closing, BRACKETS[self.advance().text]
        starts_with_condition = word in FUNCTIONS and FUNCTIONS[word].arguments[0] == "c"
        args = [(self.next.position, self.condition() if starts_with_condition else self.sum())]
        while self.take(","):
            args.append((self.next.position, self.sum()))
        self.expect(self.closing)
        self.closing = outer
        return args

    def call(self, token: Token, word: str, placed: Sequence[Placed]) -> Node:
        starts, args = [start for start, _ in placed], [arg for _, arg in placed]
        if word in FUNCTIONS:
            wanted = len(FUNCTIONS[word].arguments)
            while wanted == 2 and len(args) > 2:  # max(a, b, c, d) is max(max(a, b), max(c, d)).
                pairs = [tree.call(word, *pair) for pair in zip(args[::2], args[1::2], strict=False)]
                args = pairs + args[2 * len(pairs) :]
        else:
            wanted = ARRAY_FUNCTIONS.get(word) or len(_template(SHORTHANDS[word]).names())
        if len(args) != wanted:
            raise self.error(f"{token.text} takes {wanted} argument(s), not {len(args)}.", at=token)
        if word in FUNCTIONS or word in ARRAY_FUNCTIONS:
            return self.placed(tree.call(word, *args), *starts)
        return self.placed(fill(SHORTHANDS[word], **dict(zip("uv", args, strict=False))), *starts)


def _require_one_use(source: Source) -> None:
    for name in source.names:
        if spelled(name) in source.calls:
            problem = f"{name} is used both as a function and as a name."
            raise source.at_name(name, problem, "Put * before a bracket that it multiplies, or rename it.")


def read_formula(source: Source, known: Vocabulary, may_be_named: bool = False) -> Node:
    """If it `may_be_named`, a left side such as L(ŷ, y) = … is passed over."""
    line, *others = found = lines(source)
    if others:
        raise source.error(line.formula[-1].position, f"the {source.role} must be one formula.")
    known = known._replace(has_arrays=known.has_arrays or shows_arrays(found))
    node = Parser(source, line.formula, known).formula()
    _require_one_use(source)
    for name in line.names:
        is_taken = name.text in ("y", "yhat", *known.whole, *known.defined)
        is_probability = known.is_likelihood and name.text in ("p", "P", "f")  # Whatever the model calls so.
        if not (may_be_named and node.names()) or (is_taken and not is_probability):
            raise source.error(name.position, "this is an equation.", "Give only the right-hand side.")
    return node


def parse(text: str, role: str = "formula") -> Node:
    """The tree of a formula in scalars. `role` names it in messages.

    >>> [term.op for term in parse("wx - 1").args]
    ['mul', 'neg']
    """
    source = Source(role, text)
    if shows_arrays(lines(source)):
        raise source.error(0, "this must be a formula in scalars.")
    return read_formula(source, Vocabulary())


def parse_program(text: str, role: str = "model") -> Program:
    """Definitions such as `z = w*x + b`, split by `;` or lines. The last is yhat if it has no name.

    >>> [name.text for name in parse_program("z = w*x + b; sigmoid(z)").definitions]
    ['z', 'yhat']
    """
    source = Source(role, text)
    return read_program(source, lines(source), Vocabulary())


def read_program(source: Source, found: Sequence[Line], known: Vocabulary) -> Program:
    names = [name.text for line in found for name in line.names]
    known = known._replace(whole=[*known.whole, *names], has_arrays=shows_arrays(found))
    definitions: dict[Node, Node] = {}
    for line in found:
        defined = {name.text: name for name in definitions}
        formula = Parser(source, line.formula, known._replace(defined=defined)).formula()
        is_last = line is found[-1]
        if not is_last and (len(line.names) != 1 or line.arguments):
            problem = "each line before the last must define one name."
            raise source.error(line.formula[0].position, problem, "Start it as in z = ...")
        for name in line.names:
            _check_definition(source, name, defined, known, is_last)
        word = line.names[0].text if line.names else "yhat"
        definitions[YHAT if word == "y" else tree.data(word)] = formula
    _require_one_use(source)
    for line in found[:-1]:
        (name,) = line.names
        if name.text not in source.names:
            raise source.error(
                name.position, f"{name.text} is never used.", "The last line is the prediction."
            )
    return Program(definitions)


def _check_definition(
    source: Source, name: Token, defined: Collection[str], known: Vocabulary, is_last: bool
) -> None:
    """Refuses a name that could be taken for something else."""
    word = name.text
    if word in ("pi", "e", *RESERVED, *known.inputs) or is_input(word):
        problem, hint = "has a meaning already, and cannot be defined", "Give it another name."
    elif word in ("y", "yhat") and not is_last:
        problem, hint = "is the prediction, so it must be defined last", ""
    elif word in defined:
        problem, hint = "is defined twice", f"Number them: {word}1, {word}2."
    elif word in source.names and word != "y":
        problem, hint = "is used before it is defined", "Put its line first, or give it another name."
    else:
        return
    raise source.error(name.position, f"{word} {problem}.", hint)


@cache
def _template(text: str) -> Node:
    """The formulas of the rules and the tables are few, and never change."""
    return read_formula(Source("rule", text), Vocabulary())


def fill(template: str, **parts: Node) -> Node:
    """A formula from one of the tables, with trees in place of its names. `c != 0` is the condition c."""
    table = {tree.name(key): part for key, part in parts.items()}
    table |= {tree.compare(key, "!=", tree.ZERO): part for key, part in table.items() if part.op == "compare"}
    return _template(template).replace(table)
