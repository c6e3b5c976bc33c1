"""What each argument of a user's function may be given. A name that says what it is gets nothing else."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from inspect import Parameter
from itertools import permutations, product
from typing import Any, Literal, NamedTuple

from derive.check.meanings import biases, is_strength, meanings, plain, strengths
from derive.formula.names import split
from derive.formula.spec import Spec

Group = tuple[str, ...]
"""One parameter, or several that are packed into one array, in this order."""

_MOST_PERMUTED = 4
"""So many parameters have 24 orders. More are packed only in the usual ones."""


class Role(NamedTuple):
    kind: Literal["x", "y", "table", "count", "constant", "zero", "parameters", "dictionary"]
    names: tuple[str, ...] = ()
    """The problem's names for what it holds."""
    entries: tuple[Group, ...] = ()
    """Of a dictionary."""


Roles = dict[str, Role]
"""By argument, in the function's order. One that is left out keeps its default."""


class Slot(NamedTuple):
    """One argument of the function."""

    name: str
    default: Any = Parameter.empty
    is_keyword_only: bool = False

    @property
    def is_optional(self) -> bool:
        return self.default is not Parameter.empty


def slots_of(spec: Spec, function: Callable[..., Any]) -> list[Slot]:
    """Those that are ours to fill. `*args` stands for the rest of x, y and the parameters, in that order."""
    try:
        arguments = list(inspect.signature(function).parameters.values())
    except ValueError:
        arguments = [Parameter("args", Parameter.VAR_POSITIONAL)]
    data = () if spec.is_plain else ("x", "y")
    bound = getattr(function, "keywords", ())  # By functools.partial.
    slots: list[Slot] = []
    for argument in arguments:
        if argument.kind == argument.VAR_POSITIONAL:
            if len(slots) <= len(data):  # After a parameter, it is only a placeholder.
                slots += map(Slot, [*data, *spec.parameters][len(slots) :])
        elif argument.kind != argument.VAR_KEYWORD and argument.name not in bound:
            slots.append(Slot(argument.name, argument.default, argument.kind == argument.KEYWORD_ONLY))
    return slots


def _by_subscript(names: Group) -> Group:
    """w2 comes before w10."""
    return tuple(sorted(names, key=lambda name: (split(name)[0], len(name), name)))


def groupings(spec: Spec) -> list[tuple[Group, ...]]:
    """Each parameter alone; those of one stem together; and all the weights together."""
    alone = tuple((name,) for name in spec.parameters)
    if spec.arrays:
        return [alone]
    stems: dict[str, Group] = {}
    for name in spec.parameters:
        stem = split(name)[0]
        stems[stem] = (*stems.get(stem, ()), name)
    weights = tuple(name for name in spec.parameters if name not in biases(spec))
    with_biases = (weights, *(group for group in alone if group[0] in biases(spec)))
    ways = [alone, tuple(stems.values()), with_biases if weights else alone]
    return list(dict.fromkeys([tuple(map(_by_subscript, groups)) for groups in ways] + ways))


def _packings(spec: Spec) -> list[Group]:
    """The orders that one array of all the parameters may have.

    Variables, and numbered weights, keep the order of the formula or of their names: any other is a slip.
    """
    orders: list[Group] = []
    for names in (spec.parameters, _by_subscript(spec.parameters)):
        if not spec.is_plain:
            orders.append(tuple(sorted(names, key=lambda name: name not in biases(spec))))
            orders.append(tuple(sorted(names, key=lambda name: name in biases(spec))))
        orders.append(names)
    is_numbered = any(split(name)[1] for name in spec.parameters)
    if len(spec.parameters) <= _MOST_PERMUTED and not (is_numbered or spec.is_plain or spec.arrays):
        orders += permutations(spec.parameters)
    return list(dict.fromkeys(orders))


def _parameter_roles(spec: Spec) -> list[tuple[Role, ...]]:
    ways = [*groupings(spec), *((order,) for order in _packings(spec))]
    roles = [tuple(Role("parameters", group) for group in groups) for groups in dict.fromkeys(ways)]
    return roles + [(Role("dictionary", spec.parameters, groups),) for groups in groupings(spec)]


def _data_roles(spec: Spec) -> list[tuple[Role, ...]]:
    """The inputs together, one by one, or in a table with y. What the cost does not use may be left out."""
    if spec.is_plain:
        return [()]
    inputs = [(Role("x", spec.inputs or ("x",)),), tuple(Role("x", (name,)) for name in spec.inputs)]
    targets: list[tuple[Role, ...]] = [(Role("y", ("y",)),)]
    if "y" not in spec.loss.names():
        targets.append(())
    ways = [x + y for x, y in product(dict.fromkeys(inputs), targets)]
    if not spec.leaf("y").axes:
        ways.append((Role("table", (*spec.inputs, "y")),))
    return ways


def _meanings(spec: Spec, slots: Sequence[Slot]) -> dict[str, set[str] | None]:
    named = {slot.name: meanings(spec, slot.name) for slot in slots}
    is_taken = any(strengths(spec) & names for names in named.values() if names)
    for name in named:
        # scikit-learn calls a penalty's strength alpha, and much course work calls it the learning rate.
        if plain(name) in ("alpha", "learningrate") and not named[name] and strengths(spec) and not is_taken:
            named[name] = strengths(spec)
    return named


def _choices(spec: Spec, slot: Slot, names: set[str] | None, needed: Sequence[Role]) -> list[Role | None]:
    """None leaves it at its default."""
    constants = [Role("constant", (name,)) for name, _ in spec.constants]
    if names is None:  # No default is replaced by a guess at a constant.
        return [None, *needed] if slot.is_optional else [*needed, *constants]
    if not names and is_strength(slot.name) and not spec.penalty:
        return [Role("zero"), *(role for role in needed if role.kind == "parameters")]
    roles = [*needed, *constants, Role("count", (spec.count,))]
    fitting = [role for role in roles if role.kind != "table" and names.intersection(role.names)]
    # Left at its default, an argument for a constant could make up for a slip.
    may_be_left = slot.is_optional and not any(role.kind == "constant" for role in fitting)
    return [*fitting, None] if may_be_left else [*fitting]


def _matchings(
    choices: Sequence[tuple[str, list[Role | None]]], needed: set[Role], taken: Roles
) -> Iterator[Roles]:
    """Each way to give every argument one of its choices, with no role given twice and none needed left."""
    if len(needed) > len(choices):
        return
    if not choices:
        yield taken
        return
    name, roles = choices[0]
    for role in roles:
        if role is None:
            yield from _matchings(choices[1:], needed, taken)
        elif role.kind == "zero" or role not in taken.values():
            yield from _matchings(choices[1:], needed - {role}, taken | {name: role})


def assignments(spec: Spec, slots: Sequence[Slot]) -> Iterator[Roles]:
    """The usual one first: x, y, then the parameters in order."""
    named = _meanings(spec, slots)
    for data, parameters in product(_data_roles(spec), _parameter_roles(spec)):
        needed = data + parameters
        choices = [(slot.name, _choices(spec, slot, named[slot.name], needed)) for slot in slots]
        yield from _matchings(choices, set(needed), {})
