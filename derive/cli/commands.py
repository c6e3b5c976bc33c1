"""The six commands. SymPy and NumPy are loaded inside them, so that --help is quick."""

import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

from typer import Exit, Typer

from derive.cli import options as o
from derive.cli import output
from numeric.errors import InputError

if TYPE_CHECKING:
    from derive.problem import Problem
    from numeric.data import Data

app = Typer(
    help="One formula in: a checked derivation, a convexity proof, a descent and a site out.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _problem(keywords: dict[str, Any]) -> "Problem":
    from derive.problem import Problem

    return Problem(**keywords)


def _with_data(
    keywords: dict[str, Any], data: str | None, x: list[str] | None, y: list[str] | None, *options: Any
) -> tuple["Problem", "Data"]:
    from derive.choosing import Choice
    from derive.problem import problem_for
    from numeric.tables import Options

    choice = Choice(data, x or (), y or (), Options(*options))
    problem = problem_for(choice, keywords)
    return problem, choice.data(problem.spec)


# fmt: off
@app.command()
def show(
    model: o.Model = None, loss: o.Loss = None, penalty: o.Penalty = None, const: o.Constants = None,
    likelihood: o.Likelihood = None, parameters: o.Parameters = None, cost: o.Cost = None,
    target: o.Target = None, first_index: o.FirstIndex = 1, size: o.Sizes = None, inputs: o.InputsOrX = None,
    part: o.Parts = None, detail: o.Detail = "full", update: o.Update = None, hyper: o.Hyper = None,
    format: o.Format = "text", json: o.Json = False,
) -> None:
    """Derive the gradient, Hessian and more, in checked steps."""
    from derive.formula.updates import update_rule
    from derive.parts.payload import payload

    problem = _problem(o.keywords(locals()))
    values = o.pairs("--hyper", hyper)
    if json:
        output.print_json(payload(problem.spec, part, detail, update_rule(update, values)))
    else:
        shown = problem.show(format, output.width(), part=part, detail=detail, update=update, hyper=values)
        print(shown.rstrip())


@app.command()
def convex(
    model: o.Model = None, loss: o.Loss = None, penalty: o.Penalty = None, const: o.Constants = None,
    likelihood: o.Likelihood = None, parameters: o.Parameters = None, cost: o.Cost = None,
    target: o.Target = None, first_index: o.FirstIndex = 1, size: o.Sizes = None, inputs: o.InputsOrX = None,
    json: o.Json = False,
) -> None:
    """Prove or refute that the cost is convex for every data set."""
    from derive.render.payloads import convexity_payload

    found = _problem(o.keywords(locals())).convexity()
    output.report(found, convexity_payload(found.spec, found) if json else None)


@app.command()
def descend(
    model: o.Model = None, loss: o.Loss = None, penalty: o.Penalty = None, const: o.Constants = None,
    likelihood: o.Likelihood = None, parameters: o.Parameters = None, cost: o.Cost = None,
    target: o.Target = None, first_index: o.FirstIndex = 1, size: o.Sizes = None, inputs: o.Inputs = None,
    data: o.DataFile = None, x: o.X = None, y: o.Y = None, sheet: o.Sheet = None,
    header: o.Header = None, decimal: o.Decimal = None, keep_totals: o.KeepTotals = False,
    start: o.Start = None,
    alpha: o.Alpha = None, steps: o.Steps = None, batch_size: o.BatchSize = None, seed: o.Seed = 0,
    update: o.Update = None, hyper: o.Hyper = None,
    test: o.Test = None, predict: o.Predict = None, plot: o.Plot = None, json: o.Json = False,
) -> None:
    """Run gradient descent, and say why it stopped."""
    keywords = o.keywords(locals())
    problem, table = _with_data(keywords, data, x, y, sheet, header, decimal, keep_totals)
    examples = output.to_predict(problem.spec, table, o.examples(predict))
    with output.progress() as progress:
        run = problem.descend(
            table, None, alpha, steps, o.start_values(start), batch_size, seed, progress,
            update=update, hyper=o.pairs("--hyper", hyper), test=test,
        )
    extra: dict[str, Any]
    extra = {"steps": run.steps, "alpha": run.alpha, "alpha_max": run.alpha_max, "scaled": run.scaled}
    extra |= {"update": run.update, "hyper": run.hyper}
    excused = run.status == "unfinished" and steps is not None
    output.finish(run, extra if json else None, examples, plot, excused)


@app.command()
def fit(
    model: o.Model = None, loss: o.Loss = None, penalty: o.Penalty = None, const: o.Constants = None,
    likelihood: o.Likelihood = None, parameters: o.Parameters = None, cost: o.Cost = None,
    target: o.Target = None, first_index: o.FirstIndex = 1, size: o.Sizes = None, inputs: o.Inputs = None,
    data: o.DataFile = None, x: o.X = None, y: o.Y = None, sheet: o.Sheet = None,
    header: o.Header = None, decimal: o.Decimal = None, keep_totals: o.KeepTotals = False,
    start: o.Start = None, test: o.Test = None, seed: o.Seed = 0,
    predict: o.Predict = None, plot: o.Plot = None, json: o.Json = False,
) -> None:
    """Find the minimum, by the best method for this cost."""
    keywords = o.keywords(locals())
    problem, table = _with_data(keywords, data, x, y, sheet, header, decimal, keep_totals)
    examples = output.to_predict(problem.spec, table, o.examples(predict))
    found = problem.fit(table, start=o.start_values(start), test=test, seed=seed)
    extra: dict[str, Any] | None = None
    if json:
        extra = {"method": found.method, "unique": found.unique, "global": found.is_global}
        extra |= {name: getattr(found, name) for name in ("standard_errors", "standard_errors_reason")}
    output.finish(found, extra, examples, plot)


@app.command()
def check(
    model: o.Model = None, loss: o.Loss = None, penalty: o.Penalty = None, const: o.Constants = None,
    likelihood: o.Likelihood = None, parameters: o.Parameters = None, cost: o.Cost = None,
    target: o.Target = None, first_index: o.FirstIndex = 1, size: o.Sizes = None, inputs: o.Inputs = None,
    data: o.DataFile = None, x: o.X = None, y: o.Y = None, sheet: o.Sheet = None,
    header: o.Header = None, decimal: o.Decimal = None, keep_totals: o.KeepTotals = False,
    start: o.Start = None,
    grad: o.Grad = None, code: o.Code = None, json: o.Json = False,
) -> None:
    """Check your gradient, or else the program's own."""
    from derive.check.loading import load
    from derive.render.checks import check_payload

    if grad and code:
        raise InputError("give --grad or --code, not both.")
    keywords = o.keywords(locals())
    if data is None and (grad or code):
        problem, table = _problem(keywords | {"columns": x}), None
    else:
        problem, table = _with_data(keywords, data, x, y, sheet, header, decimal, keep_totals)
    with redirect_stdout(sys.stderr):  # The user's own print calls must not spoil the JSON.
        gradient = load(code) if code else o.pairs("--grad", grad) or None
        found = problem.check(gradient, table, start=o.start_values(start))
    if table and not json:
        output.describe(problem.spec, table)
    output.report(found, check_payload(found) | output.sheet(table) if json else None)
    if not found.agrees:
        raise Exit(1)


@app.command()
def site(
    out: o.Out,
    model: o.Model = None, loss: o.Loss = None, penalty: o.Penalty = None, const: o.Constants = None,
    likelihood: o.Likelihood = None, parameters: o.Parameters = None, cost: o.Cost = None,
    target: o.Target = None, first_index: o.FirstIndex = 1, size: o.Sizes = None, inputs: o.Inputs = None,
    data: o.DataFile = None, x: o.X = None, y: o.Y = None, sheet: o.Sheet = None,
    header: o.Header = None, decimal: o.Decimal = None, keep_totals: o.KeepTotals = False,
    start: o.Start = None, test: o.Test = None, seed: o.Seed = 0,
) -> None:
    """Write a report on this problem and data, as one web page."""
    from derive.fitting.testing import training
    from derive.site.listing import origin_of
    from derive.site.report import write_site

    keywords = o.keywords(locals())
    problem, table = _with_data(keywords, data, x, y, sheet, header, decimal, keep_totals)
    table = training(problem.spec, table, test, seed)
    reading: dict[str, Any] = {"x": x, "y": y, "sheet": sheet, "header": header, "decimal": decimal}
    if keep_totals:
        reading["keep_totals"] = True
    if test:
        reading |= {"test": test, "seed": seed}
    origin = origin_of(problem.spec, keywords, data, reading)
    page = write_site(problem, table, o.start_values(start), out, origin, output.warn_unless_converged)
    output.describe(problem.spec, table)
    print(f"Open {page}")
# fmt: on
