"""SymPy as the Python that a person would write."""

import re
from collections.abc import Sequence

import sympy as sp

from derive.formula.special import Sigmoid
from derive.kernels.code import ArrayPrinter


class PythonPrinter(ArrayPrinter):
    def __init__(self, order: Sequence[str]) -> None:
        """The terms of a sum follow the `order` of their names."""
        super().__init__()
        self.ranks = {name: k for k, name in enumerate(order)}

    def _module_format(self, fqn: str, register: bool = True) -> str:
        return str(super()._module_format(fqn, register)).replace("numpy.", "np.")

    def _print(self, e: object, **options: object) -> str:
        if isinstance(e, Sigmoid):
            return f"sigmoid({self._print(e.args[0])})"
        return super()._print(e, **options)

    def _as_ordered_terms(self, e: sp.Expr, order: object = None) -> list[sp.Expr]:
        def rank(term: sp.Expr) -> tuple[bool, int]:
            ranks = [self.ranks.get(s.name, -1) for s in term.free_symbols]
            return term.could_extract_minus_sign(), min(ranks, default=len(self.ranks))

        return sorted(e.as_ordered_terms(), key=rank)


def function(head: str, *lines: str) -> str:
    source = "\n    ".join([f"def {head}:", *lines])
    if re.search(r"np.where.*(log|sqrt|/|\*\*)", source):
        return f'@np.errstate(all="ignore")  # np.where works out both cases\n{source}'
    return source
