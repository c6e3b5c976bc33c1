"""A chain with only the lines that a lecturer would write."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from derive.calculus.differentiation import ROUTINE, Chain, Line
from derive.calculus.tidy import prune
from derive.formula import tree

_ROUTINE = (*ROUTINE, "linearity")
_AT_ONCE = {
    *(("definition", rule) for rule in _ROUTINE),
    ("from above", "definition"),
    ("known derivative", "by name"),
    ("expand", "collect"),
    ("expand", "one term"),
}
"""Pairs of rules that share a line, which then bears both names."""


def _routine_runs_merged(lines: Sequence[Line]) -> Iterator[Line]:
    for is_routine, group in groupby(lines, key=lambda line: line[0] in _ROUTINE):
        run = list(group)
        if is_routine:
            names = {rule for rule, _ in run}
            yield "linearity" if len(names) > 1 else names.pop(), prune(tree.unmarked(run[-1][1]))
        else:
            yield from run


def brief(chain: Chain) -> Chain:
    """Each line that is kept is checked against the one kept before it. Any other rule keeps its line.

    >>> from derive.calculus.derivation import derivation
    >>> from derive.formula.spec import specify
    >>> [step.rule for step in brief(derivation(specify("w*x + b")).gradient["w"]).steps]
    ['definition, linearity', 'chain', 'linearity', 'simplify']
    """
    kept: list[Line] = []
    for rule, line in _routine_runs_merged(chain.lines):
        if kept and (kept[-1][0], rule) in _AT_ONCE:
            kept[-1] = f"{kept[-1][0]}, {rule}", line
        elif not kept or rule != "simplify" or line != kept[-1][1]:
            kept.append((rule, line))
    return replace(chain, lines=kept)
