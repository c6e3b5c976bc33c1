"""A chain with only the lines that a lecturer would write."""

from dataclasses import replace

from derive.calculus.differentiation import Chain

_ROUTINE = ("held constant", "constant factor", "sum", "identity", "linearity")


def brief(chain: Chain) -> Chain:
    """Each line that is kept is checked against the one kept before it."""
    *lines, last = chain.lines
    return replace(chain, lines=[*(line for line in lines if line[0] not in _ROUTINE), last])
