"""The parts as JSON."""

from collections.abc import Sequence
from typing import Any

from derive.calculus.differentiation import Chain
from derive.formula.spec import Spec
from derive.formula.tree import Statement
from derive.formula.updates import Rule
from derive.parts import in_detail, part, part_names
from derive.render.payloads import derivation_payload, in_words, step_records
from derive.render.text import Text


def payload(spec: Spec, names: Sequence[str] | None, detail: str, rule: Rule) -> dict[str, Any]:
    """`steps` has each chain under its left side, and `statements` each part's other lines, as text."""
    names, shown = part_names(names), in_detail(detail)
    found: dict[str, Any] = {"parameters": spec.parameters, "steps": {}}
    if "gradient" in names:
        found = derivation_payload(spec, shown)
    for name in names:
        if name == "gradient":
            continue
        statements = found.setdefault("statements", {}).setdefault(name, [])
        for item in part(spec, name, rule):
            if isinstance(item, Chain):
                key = Text(spec)(item.left)
                if "gradient" in names and key in spec.parameters:  # That key holds the gradient's steps.
                    key += f" ({name})"
                found["steps"].setdefault(key, []).extend(step_records(spec, [shown(item)]))
            elif isinstance(item, Statement):
                statements.append(in_words(spec, item))
    return found
