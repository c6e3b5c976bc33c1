"""What to say about a descent, a fit and a check."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from derive.calculus.tidy import prune
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import Node, say
from derive.render.document import Item, Table
from derive.render.phrases import counted, joined
from numeric.data import Data
from numeric.descent import Run
from numeric.rounding import rounded_down

if TYPE_CHECKING:
    from derive.check.result import Check
    from derive.fitting.result import Fit


def figure(value: float, digits: int = 7) -> str:
    return f"{value + 0.0:.{digits}g}".replace("e+", "e").replace("e0", "e").replace("e-0", "e-")


def decimal(value: float, digits: int = 7) -> Node:
    node = Node("number", text=figure(abs(value), digits))
    return tree.neg(node) if value < 0 else node


def fitted_formulas(spec: Spec, parameters: dict[str, float], digits: int = 7) -> list[Node]:
    """The model's definitions with numbers in them, and a minus in place of each "+ −"."""

    def signed(node: Node) -> Node:
        node = node.map(signed)
        if node.op in ("mul", "div") and node.args[0].op == "neg":
            node = tree.neg(node._replace(args=(node.args[0].args[0], *node.args[1:])))
        return node.args[0].args[0] if node.op == "neg" and node.args[0].op == "neg" else node

    numbers = {tree.name(name): decimal(value, digits) for name, value in parameters.items()}
    fitted = spec.model.map(lambda formula: prune(signed(spec.valued(formula).substitute(numbers))))
    return [tree.equal(name, formula) for name, formula in fitted.definitions.items()]


def data(source: Data) -> Iterator[Item]:
    skipped = f", {source.skipped:,} skipped for a missing value" if source.skipped else ""
    roles = "; ".join(f"{role} is “{column}”" for role, column in source.columns.items())
    origin = f" ({source.source})" if source.source else ""
    size = f"{counted(source.m, 'row')}{skipped}{origin}."
    yield say(f"{size} {roles}." if roles else size)


def _values(parameters: dict[str, float], cost: float, digits: int) -> Table:
    rows: list[tuple[str | Node, str]] = [
        (tree.name(name), figure(v, digits)) for name, v in parameters.items()
    ]
    return Table((), [*rows, ("cost", figure(cost, digits))])


def _one_line(reason: str) -> str:
    return " ".join(reason.split())


def run(found: Run) -> Iterator[Item]:
    yield from data(found.objective.data)
    steps = counted(found.steps, "step")
    yield say(f"{found.status.capitalize()} after {steps}: {_one_line(found.reason)}")
    yield _values(found.parameters, found.cost, 7)
    chosen = f"The step was chosen: alpha = {figure(found.alpha, 4)} at the end, in scaled parameters."
    words = [chosen if found.scaled else f"alpha = {figure(found.alpha)}."]
    if found.alpha_max and found.status != "diverged":
        words.append(
            f"In the original units, batch descent converges for alpha < {rounded_down(found.alpha_max)}."
        )
    yield say(" ".join(words))


def fit(found: "Fit") -> Iterator[Item]:
    yield from data(found.objective.data)
    if found.status == "converged":
        yield from (say(formula=line) for line in fitted_formulas(found.spec, found.parameters))
    else:
        yield say(f"{found.status.capitalize()}: {_one_line(found.reason)} The last point reached:")
    yield _values(found.parameters, found.cost, 12)
    if found.status == "converged":
        kinds = {
            True: "The minimum is global and unique.",
            False: "The minimum is global but not unique: the data does not pin down every parameter.",
            None: "The minimum is global. Whether it is unique was not decided.",
        }
        local = "This is a local minimum. The cost is not proved convex, so a lower one may exist."
        yield say(kinds[found.unique] if found.is_global else local)
    if found.relations:
        yield say("Every point with ", *joined(found.relations, " and "), " is a minimum.")
    yield say(f"Method: {found.method}.")


def check(found: "Check") -> Iterator[Item]:
    yield say(found.setting)
    if found.rows:
        used = [k for k in range(len(found.ways)) if any(row.values[k] is not None for row in found.rows)]
        rows: list[list[str | Node]] = []
        for row in found.rows:
            values = (row.values[k] for k in used)
            cells = ("" if value is None else figure(value, 12) for value in values)
            rows.append([row.quantity, *cells, "yes" if row.agrees else "NO"])
        yield Table(("", *(found.ways[k] for k in used), "agree"), rows)
    agreement = "It agrees in every case that was reached." if found.unreached else "Everything agrees."
    yield from map(say, found.diagnosis or [agreement])
