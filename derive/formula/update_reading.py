"""Reads an update rule as books and programs write it: with ←, −=, ∇J(θ), H⁻¹g, or θ_{t+1} and θ_t."""

import re
from collections.abc import Collection, Iterator

from derive.formula import tree
from derive.formula.definedness import require_defined
from derive.formula.equations import Line, lines
from derive.formula.lexer import BRACKETS, Token
from derive.formula.names import LETTER, spelled
from derive.formula.parser import Parser, Vocabulary, fill
from derive.formula.source import Source
from derive.formula.tree import Node
from derive.formula.update_shapes import (
    GRADIENT,
    MATRIX,
    MINUS_ONE,
    THETA,
    VECTOR,
    Lines,
    rank,
    require_shapes,
    vector_names,
)

_MOST_LINES = 50
_STAMP = re.compile(r"_\{\s*[tk]\s*(?:([-+−])\s*([0-9])\s*)?\}|_[tk](?![A-Za-z0-9_])|[ₜₖ](?:([₊₋])(₁))?")
"""The subscript that tells which step's value is meant."""
_THETA = r"(?:\\(?:boldsymbol|bm)\s*\{\\theta\}|\\?theta|θ)"
_NABLA = r"(?:∇|\\nabla)"
_COST = rf"(?:_?\{{?{_THETA}\s*\}}?)?\s*(?:[JLfF]|\\mathcal\s*\{{L\}})(?![A-Za-z])"
_AT_THETA = rf"(?P<at>\s*(?:\\left)?\(\s*{_THETA}\s*(?:\\right)?\))?"
_QUOTIENT = rf"[∂d]J\s*/\s*[∂d]{_THETA}|\\frac\{{\\partial J\}}\{{\\partial\s*{_THETA}\s*\}}"
_GRADIENT = re.compile(rf"(?:{_NABLA}{_COST}|{_QUOTIENT}){_AT_THETA}")
_HESSIAN = re.compile(rf"{_NABLA}(?:²|\^2|\^\{{2\}}){_COST}{_AT_THETA}")
_ARROW = re.compile(r"[←⟵≔]|\\(?:leftarrow|gets|coloneqq)(?![A-Za-z])")
_TYPED_ARROW = re.compile(r"((?:^|[;,\n])[^=<;,()\n]*)<-")
_IN_PLACE = re.compile(r"[-+*/−]=")
_ARGUMENTS = {"solve": 2, "inv": 1, "clip": 3}
"""The functions that only a rule has."""
_GIVEN = {
    "g": "the gradient",
    "H": "the Hessian",
    "I": "the identity matrix",
    "t": "the number of the step, which counts from 1 by itself",
    "pi": "π",
    "e": "Euler's number",
}


def standard_name(word: str) -> str:
    """β₁ and beta_1 are beta1."""
    return re.sub(r"_(?=[0-9]+$)", "", spelled(word))


def _in_plain_signs(text: str) -> str:
    """Each character keeps its place, so that a message can point into the text as it was typed."""
    for pattern, plain in ((_STAMP, ""), (_HESSIAN, "H"), (_GRADIENT, "g"), (_ARROW, "="), (_IN_PLACE, "=")):
        for match in pattern.finditer(text):
            text = text[: match.start()] + plain.rjust(len(match[0])) + text[match.end() :]
    return _TYPED_ARROW.sub(r"\1 =", text)


def _factors(token: Token, assigned: Collection[str]) -> Iterator[Token]:
    """Greek letters multiply what follows them, as in αg and β₁m."""
    word = token.text
    match = re.fullmatch("([α-ω]_?[0-9]*)(.+)", word)
    if match and standard_name(word) not in assigned:
        rest = match[2]
        if standard_name(rest) in (*assigned, *_GIVEN) or re.match("[α-ω]", rest):
            yield token._replace(text=standard_name(match[1]))
            yield from _factors(token._replace(text=rest, position=token.position + len(match[1])), assigned)
            return
    yield token if word == "σ" else token._replace(text=standard_name(word))


def _in_standard_names(found: list[Line]) -> Iterator[Line]:
    assigned = [standard_name(name.text) for line in found for name in line.names]
    for line in found:
        names = [name._replace(text=standard_name(name.text)) for name in line.names]
        pieces = (_factors(token, assigned) if token.kind == "name" else [token] for token in line.formula)
        yield Line(names, line.arguments, [token for piece in pieces for token in piece])


def _stamps(source: Source, found: list[Line]) -> dict[int, int]:
    """By the position of a name, its subscript's distance from t."""
    starts = [token.position for line in found for token in (*line.names, *line.formula)]
    stamps = {}
    for match in _STAMP.finditer(source.text):
        sign, digit = match[1] or match[3], match[2] or match[4] or "0"
        owner = max((start for start in starts if start < match.start()), default=0)
        if not re.search(r"∇|\\nabla", source.text[owner : match.start()]):
            distance = int(digit.replace("₁", "1"))
            stamps[owner] = distance if sign in ("+", "₊") else -distance
    return stamps


def _in_order_of_time(source: Source, found: list[Line]) -> list[Line]:
    """A subscript such as t − 1 is dropped only where it means the name's latest value."""
    stamps = _stamps(source, found)
    bare = {t.text for line in found for t in line.formula if t.position not in stamps} - {"theta", *_GIVEN}

    def renamed(token: Token) -> Token:
        """In α_t = α/t, there are two names."""
        is_other = token.position in stamps and token.text in bare
        return token._replace(text=f"{token.text}_t") if is_other else token

    found = [Line([*map(renamed, names)], rest, [*map(renamed, formula)]) for names, rest, formula in found]
    new = {
        name.text: stamps[name.position] for line in found for name in line.names if name.position in stamps
    }
    latest = {name: stamp - 1 for name, stamp in new.items()}
    for line in found:
        for token in line.formula:
            stamp = stamps.get(token.position)
            if stamp is not None and latest.setdefault(token.text, stamp) != stamp:
                hint = f"Keep an earlier one under a name of its own, as in old = {token.text}."
                raise source.error(token.position, f"only the latest value of {token.text} is kept.", hint)
        latest |= {name.text: new[name.text] for name in line.names if name.text in new}
    return found


class _RuleParser(Parser):
    """No name is data here, so x and y are names like any other."""

    def leaf(self, token: Token) -> Node:
        self.source.names.setdefault(token.text, token.position)
        return tree.name(token.text)

    def multiplies_bracket(self, token: Token, node: Node) -> bool:
        if node == GRADIENT:
            hint = "For a product, write g*(...). To look ahead, use the form that the rule nesterov has."
            raise self.error("the gradient is known only at theta, where the step starts.", hint, token)
        return bool(re.fullmatch(LETTER, token.text)) or super().multiplies_bracket(token, node)

    def atom(self) -> Node:
        if self.next.text not in _ARGUMENTS or not self.ahead(1).is_sign(*BRACKETS):
            return super().atom()
        token = self.advance()
        starts, args = zip(*self.arguments(token.text), strict=True)
        if len(args) != _ARGUMENTS[token.text]:
            raise self.error(
                f"{token.text} takes {_ARGUMENTS[token.text]} argument(s), not {len(args)}.", at=token
            )
        if token.text == "clip":
            return fill("min(max(u, a), b)", **dict(zip("uab", args, strict=True)))
        if token.text == "inv":
            return tree.power(args[0], MINUS_ONE)
        return self.placed(tree.call("solve", *args), *starts)


def _is_inverse(node: Node) -> bool:
    return node.op == "pow" and node.args[1] == MINUS_ONE and rank(node.args[0], ()) == MATRIX


def _with_plain_products(node: Node) -> Node:
    """u ⊙ v is u*v, and H⁻¹v is solve(H, v)."""
    node = node.map(_with_plain_products)
    if node.op == "beside":
        return tree.mul(*node.args)
    factors = list(node.args)
    if node.op == "matmul" and factors[0].op == "mul":
        factors[:1] = factors[0].args
    if node.op in ("mul", "matmul") and _is_inverse(factors[-2]):
        *others, inverse, vector = factors
        return tree.mul(*others, tree.call("solve", inverse.args[0], vector))
    return node


def _name(source: Source, line: Line) -> Token:
    if len(line.names) != 1 or line.arguments:
        hint = "Start it as in theta = ..., and put ; between lines."
        raise source.error(line.formula[0].position, "each line must give one name its new value.", hint)
    (name,) = line.names
    if name.text in _GIVEN:
        hint = "Leave this line out, or give its result another name."
        raise source.error(
            name.position, f"{name.text} is {_GIVEN[name.text]}, and cannot be assigned.", hint
        )
    return name


def _formula(source: Source, name: Token, line: Line) -> Node:
    words = [token.text for token in line.formula]
    formula = _RuleParser(source, line.formula, Vocabulary(whole=words)).formula()
    formula, old = _with_plain_products(formula), tree.name(name.text)
    in_place = _IN_PLACE.search(source.text, name.position, line.formula[0].position)
    if not in_place:
        return formula
    if in_place[0] == "/=":
        return tree.div(old, formula)
    if in_place[0] == "*=":
        return tree.mul(old, formula)
    return tree.add(old, formula if in_place[0] == "+=" else tree.neg(formula))


def _require_fresh_gradient(source: Source, found: list[Line]) -> None:
    """Once θ has moved, ∇J(θ) would be another gradient than g."""
    moved = next(line for line in found if line.names[0].text == THETA.text).formula[-1].position
    for match in _GRADIENT.finditer(source.text, moved):
        if match["at"]:
            raise source.error(match.start(), "a step has one gradient, g, taken before theta moves.")


def read_rule(source: Source) -> Lines:
    """
    >>> from derive.formula.printing import formula_text
    >>> [formula_text(value) for _, value in read_rule(Source("rule", "v ← βv + ∇J(θ); θ -= αv"))]
    ['beta*v + g', 'theta - alpha*v']
    """
    plain = lines(Source(source.role, _in_plain_signs(source.text)))
    if len(plain) > _MOST_LINES:
        raise source.error(0, f"a rule may have {_MOST_LINES} lines at most.")
    found = _in_order_of_time(source, list(_in_standard_names(plain)))
    names = [_name(source, line) for line in found]
    read = tuple((tree.name(n.text), _formula(source, n, line)) for n, line in zip(names, found, strict=True))
    if THETA not in dict(read):
        hint = "Call the parameters theta, whatever the model calls them: theta = theta - alpha*g."
        raise source.error(names[-1].position, "no line gives theta a new value.", hint)
    _require_fresh_gradient(source, found)
    vectors = vector_names(read)
    for token, (name, formula) in zip(names, read, strict=True):
        require_shapes(source, formula, vectors)
        if name in vectors and rank(formula, vectors) != VECTOR:
            hint = "Every line runs at each step. A name that carries over starts at 0 by itself."
            raise source.error(token.position, f"{name.text} is a vector, but this is one number.", hint)
    if GRADIENT.text not in source.names:
        raise source.error(names[-1].position, "the rule never uses the gradient.", "Call it g, or ∇J.")
    numbers = (part for _, formula in read for part in formula.walk() if not part.names())
    require_defined((source.role, None, part) for part in numbers)
    return read
