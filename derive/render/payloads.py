"""The symbolic results as JSON."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from derive.calculus.derivation import derivation
from derive.calculus.differentiation import Chain
from derive.calculus.forms import leading_to, stacked_lines
from derive.formula.printing import formula_text
from derive.formula.spec import Spec, TooLong
from derive.formula.tree import Statement
from derive.render.tex import Tex
from derive.render.text import Text

if TYPE_CHECKING:
    from derive.convexity import Convexity


def step_records(spec: Spec, chains: Iterable[Chain]) -> list[dict[str, str]]:
    """For an array, the left side changes from one entry to the whole, so each step gives its own."""
    tex = Tex(spec).tex
    return [
        {"rule": s.rule, "left": tex(chain.left), "latex": tex(s.formula), "checked": s.checked}
        for chain in chains
        for s in chain.steps
    ]


def derivation_payload(spec: Spec, shown: Callable[[Chain], Chain] = lambda chain: chain) -> dict[str, Any]:
    steps, tex = derivation(spec), Tex(spec).tex

    stacked = {chain.left: chain for chain in stacked_lines(spec)} if spec.arrays else {}

    def lines(chain: Chain) -> list[dict[str, str]]:
        forms = [*leading_to(spec, chain), chain]
        if chain.left in stacked:
            forms.append(stacked[chain.left])
        return step_records(spec, map(shown, forms))

    try:
        gradient = {name: formula_text(steps.example_gradient(name)) for name in spec.parameters}
    except TooLong:
        raise TooLong(
            "the JSON holds each derivative written out in full, and these are too long for that.\n"
            "  The other formats show them line by line."
        ) from None
    return {
        "parameters": spec.parameters,
        "shapes": {name: spec.leaf(name).axes for name in (*spec.parameters, *spec.inputs, "y")},
        "cost": tex(steps.cost),
        "definitions": {label.text: formula_text(formula) for label, formula in steps.definitions.items()},
        "gradient": gradient,
        "backward": {chain.left.args[1].text: lines(chain) for chain in steps.backward},
        "steps": {name: lines(chain) for name, chain in steps.gradient.items()},
    }


def in_words(spec: Spec, statement: Statement) -> str:
    text = Text(spec)
    return f"{text.sentence(statement)} {text(statement.formula) if statement.formula else ''}".strip()


def convexity_payload(spec: Spec, found: "Convexity") -> dict[str, Any]:
    claims = {
        key: [in_words(spec, one) for one in getattr(found, key)] for key in ("proof", "unique", "exists")
    }
    return {"verdict": found.verdict, "witness": found.witness and found.witness.as_json(), **claims}
