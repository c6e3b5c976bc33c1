"""Looks for a short run of named moves that makes a line shorter. It only proposes: a `Checker` decides."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from derive.calculus import rewrites
from derive.calculus.recognising import by_name, known_functions, solved, substituted
from derive.calculus.tidy import cancels, prune, tidy
from derive.formula.arrays import is_call
from derive.formula.tree import Node

Route = list[tuple[str, Node]]
"""Lines that follow one another, each with its rule."""
Moves = Sequence[tuple[str, Callable[[Node], Node]]]
"""Applied in turn to one part of a line. Each must change it."""

_FRACTION = 3
"""Being rid of a fraction is worth this many more symbols."""
_COLLECT = ("collect", rewrites.like_terms_added)
_FACTOR = ("factor", rewrites.factored)
_PLAIN: Sequence[Moves] = (
    [("cancel", rewrites.cancelled)],
    [("cancel", rewrites.brackets_cancelled)],
    [_COLLECT],
    [_FACTOR],
    [("expand", rewrites.expanded), _COLLECT],
    [("powers", rewrites.roots_joined)],
    [("powers", rewrites.powers_joined)],
    [("powers", rewrites.exponentials_joined)],
    [("expand", rewrites.squares_expanded), _COLLECT],
    [("expand", rewrites.squares_expanded), _COLLECT, _FACTOR],
)
"""In the order in which they are tried."""


def _length(node: Node) -> int:
    """About how many symbols it takes to write. A product needs none, and a sign is no obstacle."""
    if node.op == "div" and all(arg.op == "number" for arg in node.args):
        return 1
    own = {"mul": 0, "neg": 0, "add": len(node.args) - 1}.get(node.op, 1)
    if node.op == "div" and node.args[1].names():
        own += _FRACTION
    return own + sum(map(_length, node.args))


def _parts(node: Node) -> Iterator[Node]:
    """The sums and products, from the outside in. A function's argument stays as its author wrote it."""
    if node.op in ("add", "mul", "div", "call"):
        yield node
    if node.op in ("add", "neg", "mul", "div", "over"):
        inside = node.args
    elif is_call(node, "where"):
        inside = node.args[1:]
    else:
        inside = node.args[:1] if node.op == "pow" else ()
    for arg in inside:
        yield from _parts(arg)


def _written(rule: str, line: Node) -> Route:
    """The line, tidied. If that would cancel something, it takes a second line."""
    if rule != "cancel" and cancels(line):
        return [(rule, prune(line)), ("cancel", tidy(line))]
    return [(rule, tidy(line))]


def _routes(line: Node, moves: Moves) -> Iterator[Route]:
    """One for each part of the line to which the moves apply."""
    for part in dict.fromkeys(_parts(line)):
        route: Route = []
        now = part
        for rule, move in moves:
            before, now = now, move(now)
            if now == before:
                break
            new = line.replace({part: now})
            route += _written(rule, new) if move is moves[-1][1] else [(rule, prune(new))]
        else:
            yield route


def _plainly(line: Node) -> Route:
    """Takes the first move that shortens the line, until none does."""
    length = _length(line)
    for moves in _PLAIN:
        for route in _routes(line, moves):
            if _length(route[-1][1]) < length:
                return _continued(route)
    return []


def _continued(route: Route) -> Route:
    return route + _plainly(route[-1][1])


def _below(line: Node) -> set[Node]:
    return {base for part in line.walk() if part.op == "div" for base in rewrites.denominators(part)}


def _naming(line: Node, name: Node, formula: Node) -> Iterator[Route]:
    """Ways to bring in the name. None divides by something new, which might be 0."""
    named = by_name(line, {name: formula})
    route = _written("by name", named) if named != line else []
    if route:
        yield _continued(route)
    if formula.op == "div" and _below(formula) and _below(formula) <= _below(line):
        for start in _routes(line, [("expand", rewrites.split)]):
            apart = by_name(start[-1][1], {name: formula})
            if not _below(formula) & _below(apart):
                yield _continued(start + _written("by name", apart))
    values = solved(name, formula, named)
    if values:
        route = _continued(route + _written("substitute", substituted(named, values)))
        if _below(route[-1][1]) <= _below(line):
            yield route


def _by_known_functions(line: Node) -> Iterator[Route]:
    """Only where the function then stands for all of its exponentials."""
    for call, formula in known_functions(line).items():
        exponentials = {part for part in formula.walk() if is_call(part, "exp")} - set(call.walk())
        for route in _naming(line, call, formula):
            if exponentials.isdisjoint(route[-1][1].walk()):
                yield route


def _best(line: Node, routes: Iterable[Route]) -> Route:
    """The one that ends shortest, and of those the quickest. None, unless it gains something."""
    shorter = (route for route in routes if route and _length(route[-1][1]) < _length(line))
    return min(
        shorter, key=lambda route: (_length(route[-1][1]), route[-1][1].size(), len(route)), default=[]
    )


def shortened(line: Node, names: Mapping[Node, Node], is_factor: bool = False) -> Route:
    """From a tidy line with no Σ over the examples. `names` has the formulas that may go by name.

    Fractions that make up the whole line stay apart, unless it `is_factor` of something: a later line's
    factor often cancels them, as ŷ(1 − ŷ) does in −y/ŷ + (1 − y)/(1 − ŷ).

    >>> from derive.formula.parser import parse
    >>> from derive.formula.printing import formula_text
    >>> [(rule, formula_text(line)) for rule, line in shortened(parse("(1/u - 1/(u + 1))*u*(u + 1)"), {})]
    [('cancel', 'u + 1 - u'), ('collect', '1')]
    """
    named = [route for name, formula in names.items() for route in _naming(line, name, formula)]
    route = _best(line, [*named, _plainly(line)] if named else [_plainly(line), *_by_known_functions(line)])
    stays_apart = not is_factor and line.op == "add" and all(map(rewrites.has_fraction, line.args))
    if not route and not stays_apart:
        starts = _routes(line, [("common denominator", rewrites.over_one_denominator)])
        route = _best(line, map(_continued, starts))
    return route + shortened(route[-1][1], names, is_factor) if route else []
