"""The three forms of a derivative in an array: one entry, the whole array, and the examples stacked."""

from derive.calculus.derivation import derivation
from derive.calculus.differentiation import Chain
from derive.calculus.stacking import stacked, stacked_name
from derive.formula import tree
from derive.formula.spec import Spec, per_problem
from derive.formula.tree import Node


def leading_to(spec: Spec, chain: Chain) -> list[Chain]:
    """The chains in entries that end in this one. There are none for a scalar."""
    engine, v = derivation(spec).engine, chain.left.args[1]
    users = engine.program.users.get(v, [])
    chains = [engine.jacobians[user] for user in users if user in engine.jacobians]
    if chain.left in engine.entry_chains:
        chains.append(engine.entry_chains[chain.left])
    return chains


def _pattern(spec: Spec, v: Node) -> tuple[Node, ...]:
    """The formulas that v's derivative goes through, with their names numbered in order of appearance."""
    steps = derivation(spec)
    formulas, waiting = [v], [v]
    while waiting:
        for user in steps.program.users.get(waiting.pop(), []):
            formulas.append(steps.definitions[user])
            if user not in steps.engine.chains:
                waiting.append(user)
    terms = steps.cost.args if steps.cost.op == "add" else [steps.cost]
    formulas += [term for term in terms if v in term.leaves()]
    names = tree.add(tree.ZERO, *formulas).leaves()
    numbered = {name: tree.name(str(k), ("",) * len(name.axes)) for k, name in enumerate(names)}
    return tuple(formula.substitute(numbered) for formula in formulas)


@per_problem
def repeats(spec: Spec) -> dict[Node, Node]:
    """Each array whose steps would be those of an earlier one but for the names, with that one."""
    steps = derivation(spec)
    firsts: dict[tuple[Node, ...], Node] = {}
    found = {}
    for chain in (*steps.backward, *steps.gradient.values()):
        v = chain.left.args[1]
        if v.axes and firsts.setdefault(_pattern(spec, v), v) != v:
            found[v] = firsts[_pattern(spec, v)]
    return found


def slopes_in_use(spec: Spec) -> list[Chain]:
    """The chains back from the loss whose results the gradient uses by name."""
    steps = derivation(spec)
    used = steps.known.needed_for(*(chain.result for chain in steps.gradient.values())).definitions
    return [chain for chain in steps.backward if tree.slope_name(*chain.left.args) in used]


@per_problem
def stacked_lines(spec: Spec) -> list[Chain]:
    """Forward, back, and then the gradient. It is empty if some line would need more than two axes."""
    steps = derivation(spec)
    forward = list(steps.definitions.items())[:-1]
    back = [(tree.slope_name(*chain.left.args), chain.result) for chain in slopes_in_use(spec)]
    lines = [stacked(spec, stacked_name(spec, name), f) for name, f in forward + back if name.op == "data"]
    for chain in steps.gradient.values():  # As it was collected, with no vector moved inside its cases.
        lines.append(stacked(spec, chain.left, dict(chain.lines).get("collected", chain.result)))
    parts = (part for chain in lines for part in (chain.left, *chain.lines[0][1].walk()))
    return [] if any(part.op == "einsum" or len(part.axes) > 2 for part in parts) else lines
