"""The results that `Problem` returns: the engine's own, able to display themselves."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from derive import convexity
from derive.check import result as checked
from derive.fitting import result as fitted
from derive.formula.spec import Spec
from derive.render import document, reports
from derive.render.writers import MarkdownWriter, TextWriter
from numeric import descent

if TYPE_CHECKING:
    from numeric.figures import Figure


class _Shown:
    spec: Spec

    def items(self) -> Iterator[document.Item]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return TextWriter(self.spec)(self.items())

    def _repr_markdown_(self) -> str:
        return MarkdownWriter(self.spec)(self.items())


@dataclass(frozen=True, eq=False, repr=False)
class Run(_Shown, descent.Run):
    """A descent: `parameters`, `cost`, `status`, `reason`, `steps`, `alpha`, `alpha_max`, `path`, `costs`."""

    spec: Spec = field(kw_only=True)

    def items(self) -> Iterator[document.Item]:
        return reports.run(self)

    def plot(self, kind: str | None = None) -> "Figure":
        """A Matplotlib figure of the descent. An unknown `kind` lists the known ones."""
        from numeric.figures import plot

        return plot(self.objective, self.path, kind)


@dataclass(frozen=True, eq=False, repr=False)
class Fit(_Shown, fitted.Fit):
    """A minimum: `parameters`, `cost`, `status`, `reason`, `method`, `unique`, `is_global`."""

    spec: Spec = field(kw_only=True)

    def items(self) -> Iterator[document.Item]:
        return reports.fit(self.spec, self)

    def plot(self, kind: str | None = None) -> "Figure":
        """A Matplotlib figure of the fit. An unknown `kind` lists the known ones."""
        from numeric.figures import plot

        return plot(self.objective, self.theta, kind)


@dataclass(frozen=True, eq=False, repr=False)
class Convexity(_Shown, convexity.Convexity):
    """A `verdict` with its `proof` or `witness`, and the claims `unique` and `exists`."""

    spec: Spec = field(kw_only=True)

    def items(self) -> Iterator[document.Item]:
        return document.verdict(self.spec, self)


@dataclass(frozen=True, eq=False, repr=False)
class Check(_Shown, checked.Check):
    """A comparison: `agrees` and `diagnosis`. It is true in an `if` when it agrees."""

    spec: Spec = field(kw_only=True)

    def items(self) -> Iterator[document.Item]:
        return reports.check(self)
