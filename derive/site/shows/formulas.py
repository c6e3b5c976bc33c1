"""What follows from the formulas alone, for every data set."""

from pygments import highlight  # type: ignore[import-untyped,unused-ignore]
from pygments.formatters.html import HtmlFormatter  # type: ignore[import-untyped,unused-ignore]
from pygments.lexers.python import PythonLexer  # type: ignore[import-untyped,unused-ignore]

from derive.calculus import total
from derive.calculus.derivation import derivation
from derive.formula import tree
from derive.formula.parser import parse
from derive.formula.tree import say
from derive.parts import part
from derive.parts import proof as proof_part
from derive.render import document
from derive.render.document import Heading
from derive.render.script import script, with_helpers, with_imports
from derive.site.scene import Scene
from derive.site.settings import unknown
from derive.site.writer import Html, Items
from numeric.errors import InputError


def model(scene: Scene) -> Items:
    """The prediction."""
    scene.require_data()
    yield from (say(formula=tree.equal(*line)) for line in scene.spec.model.definitions.items())


def cost(scene: Scene) -> Items:
    """The cost J, with any quantities that it names."""
    yield from document.cost(scene.spec)


def likelihood(scene: Scene) -> Items:
    """From the likelihood to the loss."""
    yield from part(scene.spec, "likelihood", scene.rule)


def gradient(scene: Scene) -> Items:
    """The cost and each partial derivative, one checked rule a line. With `of`, only that derivative."""
    if "of" in scene.settings:
        yield from document.in_full(scene.spec, derivation(scene.spec).gradient[scene.parameter()])
        return
    yield from (*cost(scene), *backward(scene), *document.partial_derivatives(scene.spec))
    if scene.spec.arrays:
        yield from stacked(scene)


def stacked(scene: Scene) -> Items:
    """A model with arrays and its gradient, for all the examples at once."""
    if not scene.spec.arrays:
        raise InputError("only a model with vectors or matrices is stacked, such as w @ x + b.")
    yield from document.stacked(scene.spec)


def backward(scene: Scene) -> Items:
    """The steps back from the loss on one example, which the partial derivatives reuse."""
    yield from document.backward(scene.spec)


def partials(scene: Scene) -> Items:
    """The partial derivatives without their steps. With `of`, only that one."""
    found = list(document.results(scene.spec))
    if "of" in scene.settings:
        yield found[scene.spec.parameters.index(scene.parameter())]
    else:
        yield from (*document.named_slopes(scene.spec), *found)


def total_derivative(scene: Scene) -> Items:
    """The total derivative of the cost when `tie` makes one parameter follow another."""
    scene.require_data()
    scene.require_scalars()
    ties = [(str(name), parse(str(formula), "tie")) for name, formula in scene["tie"].items()]
    names = [name for tied, formula in ties for name in (*formula.names(), tied)]
    if len(ties) != 1 or len(names) != 2 or names[0] == names[1]:
        raise InputError("tie must give one parameter as a formula in one other, as in {b: 5 - 2*w}.")
    free, tied = (tree.name(scene.parameter(name)) for name in names)
    _, formula = ties[0]
    yield say("With ", tree.equal(tied, formula), ":")
    yield total.total_derivative(scene.spec, free, tied, formula)


def update(scene: Scene) -> Items:
    """The rule that `update` gives, or else that of gradient descent."""
    yield from part(scene.spec, "update", scene.rule)


def hessian(scene: Scene) -> Items:
    """The matrix of second derivatives."""
    yield from part(scene.spec, "hessian", scene.rule)


def curvature(scene: Scene) -> Items:
    """The second derivative along any direction, in steps down to a mean of squares."""
    yield from proof_part.curvature(scene.spec)


def determinant(scene: Scene) -> Items:
    """The Hessian's determinant, for a quadratic cost of one or two parameters."""
    yield from proof_part.determinant(scene.spec)


def solution(scene: Scene) -> Items:
    """The minimum of a quadratic cost, as a formula."""
    yield from part(scene.spec, "closed-form", scene.rule)


def step_bound(scene: Scene) -> Items:
    """The learning rates at which descent converges on a quadratic cost."""
    yield from part(scene.spec, "step-bound", scene.rule)


def matrix_form(scene: Scene) -> Items:
    """The cost and its derivatives for all the examples at once."""
    yield from part(scene.spec, "matrix-form", scene.rule)


def verdict(scene: Scene) -> Items:
    """Whether the cost is convex, in one line."""
    found = scene.study.problem.convexity()
    word, _, rest = document.headline(found, "there").partition(":")
    yield Html(f'<p class="dd-verdict dd-{found.verdict.replace(" ", "-")}"><b>{word}:</b>{rest}.</p>')


def proof(scene: Scene) -> Items:
    """The evidence for the verdict: a proof, a witness, or the part that was not decided."""
    yield from part(scene.spec, "proof", scene.rule)


def minima(scene: Scene) -> Items:
    """The conditions on the data under which a minimum exists, and is unique."""
    found = scene.study.problem.convexity()
    yield Heading("Is there a minimum?")
    yield from found.exists
    yield Heading("Is it unique?")
    yield from found.unique


def listing(source: str) -> Html:
    marked = highlight(source, PythonLexer(), HtmlFormatter(nowrap=True))
    return Html(f'<div class="highlight dd-code"><pre><code>{marked}</code></pre></div>')


def code(scene: Scene) -> Items:
    """NumPy functions for the cost, the gradient and descent. `of` picks one, or the whole script."""
    source = script(scene.spec, scene.rule)
    parts = {
        "cost": source.cost,
        "gradient": source.gradient,
        "descend": source.descend,
        "script": source.whole,
    }
    if (name := scene.settings.get("of")) and name not in parts:
        raise unknown("function", name, parts)
    if name == "script":
        yield listing(source.whole())
    else:
        yield listing(with_imports(with_helpers(parts[name]()) if name else source.functions()))
