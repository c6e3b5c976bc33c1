"""Reads a problem's formulas together: which name is what, and that nothing is fitted by accident."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from derive.formula.equations import Line, lines
from derive.formula.functions import function_named
from derive.formula.lexer import Token, name_in
from derive.formula.names import LETTER, alike, is_input, split, standard
from derive.formula.parser import Vocabulary, read_formula, read_program, shows_arrays, words
from derive.formula.program import Program
from derive.formula.source import Source
from derive.formula.tree import YHAT, Node
from numeric.errors import InputError
from numeric.wording import option

MAX_PARAMETERS = 100


@dataclass(frozen=True)
class Reading:
    """The formulas as trees, with no shapes yet, and the part that each name plays."""

    sources: dict[str, Source]
    model: Program
    others: dict[str, Node]
    """The loss and any penalty, by role. A likelihood stands in the loss's place."""
    known: Vocabulary
    inputs: list[str]
    parameters: list[str]
    constants: dict[str, object]
    predicted: str | None

    @property
    def is_likelihood(self) -> bool:
        return self.sources["loss"].role == "likelihood"

    @property
    def used(self) -> list[str]:
        return _used(self.sources)


def _used(sources: Mapping[str, Source]) -> list[str]:
    return list(dict.fromkeys(n for source in sources.values() for n in source.names if n != "pi"))


def _is_called(token: Token, after: Token) -> bool:
    return bool(function_named(token.text)) and after.is_sign("(")


def _open_names(found: Sequence[Line], known: Vocabulary) -> list[str]:
    """The names on the right sides that nothing defines, as far as can be told before parsing."""
    taken = ["y", "yhat", "pi", *known.whole, *(name.text for line in found for name in line.names)]
    names = []
    for line in found:
        pieces = list(words(line.formula, known))
        for token, after in pairwise(pieces):
            is_e = token.text == "e" and after.is_sign("^")
            if token.kind == "name" and not _is_called(token, after) and not is_e and token.text not in taken:
                names.append(token.text)
    return list(dict.fromkeys(names))


def names_in(model: str) -> list[str]:
    """Those that it defines, and those that it leaves open."""
    found = lines(Source("model", model))
    return [*(name.text for line in found for name in line.names), *_open_names(found, Vocabulary())]


def _inputs_on_left(source: Source, found: Sequence[Line], whole: Sequence[str]) -> list[str]:
    """S in v(S) = …. Beside x, a list of all the names is as in f(x, a, b) = a*x + b: the rest are fitted."""
    tokens = {standard(token.text): token for token in found[-1].arguments}
    listed = [name for name in tokens if name not in whole]
    names = _open_names(found, Vocabulary(listed, whole))
    has_x = any(map(is_input, listed))
    for name in listed:
        if name not in names and not has_x:
            hint = "The left side names the prediction and its inputs, as in v(S) = Vmax*S/(Km + S)."
            raise source.error(tokens[name].position, f"{name} is no input of the right side.", hint)
    if listed[1:] and set(names) <= set(listed):
        if has_x:
            return []
        hint = f"Put ; after the inputs, as in f({listed[0]}; {', '.join(listed[1:])})."
        raise source.error(tokens[listed[1]].position, "this may be an input or a parameter.", hint)
    return [name for name in listed if name in names]


def _inputs_in_columns(found: Sequence[Line], whole: Sequence[str], columns: Sequence[str]) -> list[str]:
    """If the model has no x, its names that are columns. Failing those, the column t in a word like kt."""
    names = _open_names(found, Vocabulary(columns, whole))
    if any(is_input(standard(name)) for name in names):
        return []
    alone = _open_names(found, Vocabulary((), whole))
    return [n for n in alone if n in columns] or [n for n in names if n in columns]


def as_typed(name: str, sources: Collection[Source]) -> str:
    """A name that is given apart from the formulas, in their spelling: λ for lambda, and w_1 for w1."""
    name = name_in(name)
    pairs = (pair for source in sources for line in lines(source) for pair in pairwise(line.formula))
    typed = (token.text for token, after in pairs if not _is_called(token, after))  # σ(z) is not sigma.
    return next((word for word in typed if alike(word, name)), name)


def checked_names(names: Sequence[str] | None, what: str) -> list[str]:
    if isinstance(names, str):
        return [names]
    try:
        return [str(name) for name in ([] if names is None else names)]
    except TypeError:
        raise InputError(f'{what} must be a list of names, as in ["S"].') from None


def read(
    texts: Mapping[str, str],
    constants: Mapping[str, object],
    inputs: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    parameters: Sequence[str] = (),
    is_likelihood: bool = False,
) -> Reading:
    """`parameters` are those outside the model. If `is_likelihood`, the text under "loss" is one.

    >>> reading = read({"model": "v(S) = Vmax*S/(Km + S)", "loss": "(v - y)^2"}, {})
    >>> reading.predicted, reading.inputs, reading.parameters
    ('v', ['S'], ['Vmax', 'Km'])
    """
    sources = {role: Source(role, text) for role, text in texts.items()}
    if is_likelihood:
        sources["loss"] = Source("likelihood", texts["loss"])
    found, columns = lines(sources["model"]), checked_names(columns, "columns")
    outside = list(dict.fromkeys(as_typed(name, sources.values()) for name in parameters))
    fixed = {as_typed(name, sources.values()): value for name, value in constants.items()}
    whole = [*fixed, *(name.text for line in found[:-1] for name in line.names)]
    given = [standard(as_typed(name, sources.values())) for name in checked_names(inputs, "inputs")]
    named = list(dict.fromkeys([*given, *_inputs_on_left(sources["model"], found, whole)]))
    named = named or _inputs_in_columns(found, whole, columns)
    model = read_program(sources["model"], found, Vocabulary(named, whole))

    left = [name.text for name in found[-1].names]
    defined = {name.text: name for name in list(model.definitions)[:-1]}
    defined |= {name: YHAT for name in left if name != "y"}  # The loss may use the author's name for ŷ.
    in_model = list(sources["model"].names)
    taken = (*in_model, *outside, *fixed, *defined, "y", "yhat", "m", "pi")
    weights = [n for n in columns if n not in taken and not is_input(standard(n))]
    known = Vocabulary(named, [*whole, *in_model, *outside], defined, shows_arrays(found))
    others = {}
    for role in list(texts)[1:]:
        local = known._replace(
            whole=[*known.whole, *weights], is_likelihood=sources[role].role == "likelihood"
        )
        others[role] = read_formula(sources[role], local, may_be_named=True)
    named += [name for name in sources["loss"].names if name in weights and name not in named]
    as_data = {Node("name", text=name): Node("data", text=name) for name in named}

    used = _used(sources)
    for name in given:
        if name not in used or name in ("y", "yhat", *fixed, *defined):
            raise InputError(f"the input {name} is not a name that the formulas leave open.")
    for name in fixed:
        if name not in used or is_input(name) or name in ("y", "yhat", *defined):
            raise InputError(
                f"the constant {name} is not a name that the formulas leave open. Check its spelling."
            )
    numbered = sorted((n for n in used if is_input(n) and n not in named), key=lambda n: int(n[1:] or 0))
    reading = Reading(
        sources,
        model.renamed({model.output: YHAT}),
        {role: node.substitute(as_data) for role, node in others.items()},
        known,
        [*numbered, *named],
        [n for n in in_model if n not in ("pi", *numbered, *named, *fixed, *defined)],
        {name: fixed[name] for name in used if name in fixed},
        next((name for name in left if name != "yhat"), None),
    )
    _check_model(reading)
    for name in outside:
        _check_outside(reading, name)
    if is_likelihood:
        _check_likelihood(reading)
    reading = replace(reading, parameters=[*reading.parameters, *outside])
    _check_spellings(reading)
    return reading


def _check_likelihood(reading: Reading) -> None:
    """Laplace's b is not the line's."""
    source = reading.sources["loss"]
    for name in source.names:
        if name in reading.parameters:
            hint = (
                "A likelihood sees the model through yhat. If this is something else, give it another name."
            )
            raise source.at_name(name, f"{name} is a parameter of the model.", hint)


def _check_outside(reading: Reading, name: str) -> None:
    """A name that is to be fitted beside the model's parameters."""
    source = reading.sources["loss"]
    taken = (*reading.inputs, *reading.known.defined, "y", "yhat", "pi")
    free = [n for n in source.names if n not in (*taken, *reading.parameters)]
    if name in reading.constants:
        raise InputError(f"{name} cannot be both a constant and a parameter.")
    if name in free:
        return
    problem = "is a parameter of the model already" if name in reading.parameters else "cannot be fitted"
    choices = f"here {', '.join(free)}" if free else "and this one has none"
    raise InputError(
        f"{name} {problem}.\n"
        f"  {option('parameters')} is for a name that only the {source.role} uses, {choices}."
    )


def _check_parameter(source: Source, name: str, inputs: Sequence[str]) -> None:
    if name in ("y", "yhat"):
        raise source.at_name(name, f"the model predicts y and cannot use {name}.", "Its input is x.")
    rename = "If it is one parameter, give it another name."
    glued = re.fullmatch(f"({LETTER})(x0[0-9]*)", name)
    if glued := glued or (None if inputs else re.fullmatch(f"([xX][0-9]*)({LETTER})", name)):
        hint = f"To multiply, write {glued[1]}*{glued[2]}, or {glued[1]} @ {glued[2]} for arrays. {rename}"
        raise source.at_name(name, f"{name} looks like a product.", hint)
    has_first = "x1" in inputs if name == "x0" else re.search(r"x(\}*)_\{?1", source.text)
    if (name in ("x0", "x_0") and has_first) or re.fullmatch("X[0-9]+", name):
        raise source.at_name(name, f"{name} looks like an input.", f"Inputs are x, or x1, x2, ... {rename}")


def _check_model(reading: Reading) -> None:
    source, parameters = reading.sources["model"], reading.parameters
    inputs = [name for name in reading.inputs if name in source.names]
    for name in parameters:
        _check_parameter(source, name, inputs)
    if len(parameters) > 1 and not inputs:
        raise InputError(
            f"the model has no input, so {', '.join(parameters[:6])} would all be fitted.\n"
            "  Call the input x (or x1, x2, ...), or name it on the left, as in f(t) = a*t + b, "
            f"or with {option('inputs')}."
        )
    if not 0 < len(parameters) <= MAX_PARAMETERS:
        raise InputError(
            f"the model has {len(parameters)} parameters; it needs 1 to {MAX_PARAMETERS}, as in w*x + b."
        )


def require_distinct(names: Sequence[str]) -> None:
    if len({split(name) for name in names}) < len(names):
        raise InputError(
            "two names would be printed alike, as w1 and w_1 or β and beta are. Use one spelling."
        )


def _check_spellings(reading: Reading) -> None:
    require_distinct([name for name in reading.used if reading.known.defined.get(name) != YHAT])
    numbered = [name for name in reading.inputs if is_input(name) and name != "x"]
    if "x" in reading.inputs and numbered:
        raise InputError(
            f"the formulas use both x and {numbered[0]}. Call one input x, and several x1, x2, ..."
        )


def check_loss_and_penalty(reading: Reading, count: str) -> None:
    """`count` is the name of the number of examples."""
    data = [*reading.inputs, *reading.known.defined, "y", "yhat"]
    for role in reading.others:
        source, allowed = reading.sources[role], data if role == "loss" else [count]
        for name in source.names:
            if name not in (*allowed, *reading.parameters, *reading.constants, "pi"):
                hint = f"If it is a constant, give its value: {option('constants', {name: 1})}."
                if role == "loss":
                    hint += f" To fit it too, use {option('parameters', name)}."
                if name in data:
                    hint = "A penalty does not see the data; put that term in the loss."
                raise source.at_name(name, f"{name} is not a parameter of the model.", hint)
    loss = reading.sources["loss"]
    if not {"yhat", *reading.known.defined} & set(loss.names):
        example = "exp(-(yhat - y)^2)" if reading.is_likelihood else "(yhat - y)^2"
        raise InputError(f"the {loss.role} must use yhat, the prediction, as in {example}.")
    if reading.predicted and {reading.predicted, "yhat"} <= set(loss.names) and "y" not in loss.names:
        problem = f"{reading.predicted} is the prediction, as yhat is."
        raise loss.at_name(reading.predicted, problem, "The target is y.")
    penalty = reading.sources.get("penalty")
    if "e" in reading.parameters and penalty and re.search(r"\be\s*(\^|\*\*|²)", penalty.text):
        raise InputError(
            "e is a parameter, but e^ in the penalty means Euler's number. Rename the parameter."
        )
