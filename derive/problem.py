"""The front door. Each method loads only the layers that it needs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from derive import parts
from derive.calculus import sums
from derive.formula.names import is_input
from derive.formula.plain import plain, refuse_others
from derive.formula.printing import formula_text, program_text
from derive.formula.spec import Spec, specify
from derive.formula.updates import update_rule
from derive.render import document, writers
from derive.render.shown import Typeset
from numeric.errors import InputError
from numeric.wording import options_as

if TYPE_CHECKING:
    import sympy as sp
    from numpy.typing import ArrayLike

    from derive.choosing import Choice
    from derive.kernels.batched import Batched
    from derive.kernels.summed import Summed
    from derive.results import Check, Convexity, Fit, Run
    from derive.site.notebook import Widget
    from numeric.data import Data
    from numeric.descent import Progress

    Inputs = ArrayLike | Data | Mapping[str, ArrayLike] | None
    Target = ArrayLike | None
    Start = Mapping[str, ArrayLike] | None
    Gradient = Callable[..., Any] | Mapping[str, str]


def _in_read(name: str, value: object) -> str:
    """Where x is a frame, `x=` would mislead: only `read` chooses its columns."""
    return f"`read(frame, {name}=…)`" if value is None else f"`{name}={value!r}`"


def _names_columns(y: object, table: Any) -> bool:
    """A list of texts may also be the examples' labels."""
    if isinstance(y, list | tuple):
        return bool(y) and all(isinstance(name, str) and name in table for name in y)
    return isinstance(y, str)


class Problem:
    """The cost J = (1/m) Σ loss + penalty of a model.

    Wherever data is taken, x has the shape (m,) or (m, n) and y the shape (m,) or (m, K). Lists, NumPy
    arrays and pandas objects all work, and so does the result of `read` in place of both. Or x is a data
    frame, and y the name of its target. Bad input raises `InputError`, a `ValueError`.
    """

    def __init__(
        self,
        model: str | None = None,
        loss: str | None = None,
        penalty: str | None = None,
        target: str | None = None,
        constants: Mapping[str, object] | None = None,
        first_index: int = 1,
        sizes: Mapping[str, int] | None = None,
        inputs: Sequence[str] | None = None,
        *,
        likelihood: str | None = None,
        parameters: Sequence[str] | None = None,
        cost: str | None = None,
        columns: Sequence[str] | None = None,
    ) -> None:
        """The model is w*x + b and the loss squared, unless they are given.

        `inputs` names the inputs, if they are not x. Or the data's `columns` tell which names they are.
        A `likelihood` takes the place of the loss, and `parameters` names what is fitted outside the model.
        A `cost` is a plain function with no data, in place of all of these.
        """
        inputs = [inputs] if isinstance(inputs, str) else inputs
        if cost is not None:
            others = {
                "model": model,
                "loss": loss,
                "likelihood": likelihood,
                "penalty": penalty,
                "target": target,
            }
            refuse_others(others | {"sizes": sizes, "inputs": inputs, "parameters": parameters})
            self.spec: Spec = plain(cost, constants)
            return
        model = "w*x + b" if model is None else model
        self.spec = specify(
            model, loss, penalty, target, constants, first_index, sizes, inputs, columns,
            likelihood, parameters,
        )  # fmt: skip

    @property
    def parameters(self) -> tuple[str, ...]:
        """The parameters' names, in order of first appearance."""
        return self.spec.parameters

    @cached_property
    def cost(self) -> sp.Expr:
        """J in SymPy, with symbolic m."""
        return sums.cost(self.spec)

    @cached_property
    def gradient(self) -> dict[str, sp.Expr]:
        """∂J/∂θ in SymPy for each parameter: the last line of its checked derivation."""
        return sums.gradient(self.spec)

    @cached_property
    def hessian(self) -> sp.ImmutableMatrix:
        """The matrix of second derivatives in SymPy, valid away from any kink."""
        return sums.hessian(self.spec)

    def show(
        self,
        format: str = "text",
        width: int = 100,
        *,
        part: str | Sequence[str] | None = None,
        detail: str = "full",
        update: str | None = None,
        hyper: Mapping[str, object] | None = None,
    ) -> str:
        """The derivation as "text", "markdown" or "latex", or a standalone NumPy script as "python".

        `part` is one or more of gradient, hessian, proof, closed-form, matrix-form, likelihood, update and
        step-bound. The last two, and the script, follow the rule `update` with its `hyper` values.
        `detail="brief"` leaves out the routine lines. A notebook displays the text typeset.
        """
        names, rule = parts.part_names(part), update_rule(update, hyper)
        if format == "python":
            from derive.render.script import script

            return Typeset.source(script(self.spec, rule).whole(), format)
        ways = {
            "text": writers.TextWriter(self.spec, width),
            "markdown": writers.MarkdownWriter(self.spec),
            "latex": writers.LatexWriter(self.spec),
        }
        if format not in ways:
            raise InputError(f"there is no format {format!r}. Choose from: {', '.join(ways)}, python.")
        items = list(map(parts.in_detail(detail), parts.argument(self.spec, names, rule)))
        if format == "latex":
            return Typeset.source(ways[format](items), format)
        return Typeset(ways[format](items), lambda: ways["markdown"](items))

    def convexity(self) -> Convexity:
        """Whether J is convex for every data set, with a proof or a witness."""
        from derive.convexity import convexity

        return convexity(self.spec)

    def read(
        self,
        file: Any = None,
        x: Sequence[str] = (),
        y: str | Sequence[str] | None = None,
        sheet: str | int | None = None,
        header: bool | None = None,
        decimal: str | None = None,
        keep_totals: bool = False,
        *,
        test: float | None = None,
        seed: int = 0,
    ) -> Data:
        """Columns of a file or a data frame, by name or position. With neither, a built-in example.

        `sheet` chooses a workbook's sheet. The rest settle what a file leaves in doubt: whether a first row
        of numbers is the `header`, whether the `decimal` mark is a "point" or a "comma", and whether to keep
        a row that looks like totals. `test` holds out a share, as in `fit`, for every later use of the data.
        """
        from derive.choosing import Choice, listed
        from derive.fitting.testing import training
        from numeric.tables import Options
        from numeric.tables.inline import named_columns

        options = Options(None if sheet is None else str(sheet), header, decimal, keep_totals)
        data = Choice(named_columns(file) or file, listed(x), listed(y), options).data(self.spec)
        return training(self.spec, data, test, seed)

    def _data(self, x: Inputs, y: Target) -> Data:
        from derive.kernels.layouts import roles_of
        from numeric.data import Data, from_arrays

        if self.spec.is_plain:
            if not (isinstance(x, Data) and x.is_placeholder):
                refuse_others({"x": x, "y": y})
            return Data.placeholder()
        if isinstance(x, Data):
            return x
        is_table = isinstance(x, Mapping) or hasattr(x, "columns")
        if is_table and (y is None or _names_columns(y, x)):
            with options_as(_in_read):
                return self.read(x, y=cast("str | None", y))
        if isinstance(y, str):
            raise InputError(f"y is the name {y!r}, but x has no named columns. Give a data frame as x.")
        return from_arrays(cast("ArrayLike", x), y, roles_of(self.spec))

    def objective(self, x: Inputs = None, y: Target = None) -> Summed | Batched:
        """The cost on this data, as NumPy code: `cost(θ)`, `evaluate(θ)`, `hessian(θ)`, `predict(θ, x)`."""
        from derive.kernels.bind import bind

        return bind(self.spec, self._data(x, y))

    def descend(
        self,
        x: Inputs = None,
        y: Target = None,
        alpha: float | None = None,
        steps: int | None = None,
        start: Start = None,
        batch_size: int | None = None,
        seed: int = 0,
        progress: Progress | None = None,
        *,
        update: str | None = None,
        hyper: Mapping[str, object] | None = None,
        test: float | None = None,
    ) -> Run:
        """Gradient descent. With no `alpha` the step is chosen; with no `steps` it runs to convergence.

        `update` is another rule, by name or as a formula, and `hyper` has the values of its other names.
        `test` is a share of the examples to hold out, as in `fit`.
        """
        from derive.fitting import descending
        from derive.fitting.result import Run
        from derive.fitting.testing import training
        from numeric.descent import Settings

        settings = Settings(alpha, steps, batch_size, seed)
        rule = update_rule(update, hyper, alpha)
        objective = self.objective(training(self.spec, self._data(x, y), test, seed))
        run = descending.descend(objective, start, settings, progress, rule)
        return Run(**vars(run), rule=rule)

    def fit(
        self,
        x: Inputs = None,
        y: Target = None,
        start: Start = None,
        *,
        test: float | None = None,
        seed: int = 0,
    ) -> Fit:
        """The minimum, by the best method for this cost. `test` is a share to hold out, drawn by `seed`."""
        from derive.fitting import methods
        from derive.fitting.testing import training

        return methods.fit(self.objective(training(self.spec, self._data(x, y), test, seed)), start)

    def playground(self, x: Inputs = None, y: Target = None, **keys: Any) -> Widget:
        """The playground, for a notebook's cell. With no data, on a built-in example.

        It takes the keys of a playground's block: `start`, `alpha`, `views`, `update`, `hyper` and `rules`.
        """
        from derive.site.notebook import widget

        return widget(self, self.read() if x is None and y is None else self._data(x, y), keys)

    def check(
        self,
        gradient: Gradient | None = None,
        x: Inputs = None,
        y: Target = None,
        start: Start = None,
    ) -> Check:
        """Your function or formulas against the derived gradient; given none, symbolic against numeric."""
        from derive.check import agreement, yours

        data = None if x is None and y is None else self._data(x, y)
        if gradient is None:
            return agreement.agreement(self.spec, data or self.read(), start)
        return yours.check_gradient(self.spec, gradient, data)

    def assert_gradient(self, gradient: Gradient) -> None:
        """For a test suite: raises `AssertionError` with the diagnosis unless the gradient agrees."""
        __tracebackhide__ = True
        if not (found := self.check(gradient)):
            raise AssertionError("\n".join(found.diagnosis))

    def __repr__(self) -> str:
        spec = self.spec
        if spec.is_plain:
            return f"Problem(cost={program_text(spec.model.map(spec.valued))!r})"
        texts = [program_text(spec.model.map(spec.valued))]
        texts += [formula_text(spec.valued(part)) for part in (spec.loss, spec.penalty) if part]
        return f"Problem({', '.join(map(repr, texts))})"

    def _repr_markdown_(self) -> str:
        return writers.MarkdownWriter(self.spec)([*document.cost(self.spec), *document.results(self.spec)])


def problem_for(
    choice: Choice, keywords: Mapping[str, Any], make: Callable[..., Problem] = Problem
) -> Problem:
    """Where the data is known beforehand. Its header is read only if the formulas leave a name in doubt."""
    with suppress(InputError):  # A fault that no column mends is met again below.
        problem = make(**keywords)
        inputs = problem.spec.inputs
        if keywords.get("inputs") or not inputs or any(map(is_input, inputs)):
            return problem
    loss = keywords.get("loss") or keywords.get("likelihood") or ""
    return make(**keywords, columns=choice.columns(keywords.get("model") or "", loss))
