"""What the names in a user's function stand for, among the names of the problem."""

import re

from derive.formula.names import spelled, split
from derive.formula.spec import Spec, per_problem

_DECORATION = r"(^|_)(train|training|batch|in|init|initial|current|curr|now|tmp|true|vec|vals?|arr)(?=_|$)"
_X = r"t?x(s|b|data|mat|matrix|bias|aug)?|(input|feature)s?(matrix)?|design(matrix)?|datax"
_Y = r"y(s|data|onehot|hot)?|(target|label)s?|onehot|datay"
_COUNT = r"m|n|(n|num)(samples|examples)?"
_WEIGHT = r"w|ws|weights?|slope|coef+s?|coefficients?"
_BIAS = r"b|bias|biases|intercept"
_PARAMETER = r"(theta|beta|param|parameter|par)s?"
_STRENGTH = r"l|l(a?m|a?mb?da?|amba)(reg|param)?|reg.*|l[12](reg|penalty|lambda)|penalty|weightdecay"
_NEVER_GIVEN = r"y?hat|y?pred.*|output|cache|lr|learningrate|stepsize|.*epochs?|.*iters?|.*iterations"
_DERIVATIVE = (
    r"(?:d|g|partial|nabla|delta)(.+)",
    r"(?:grad(?:ient)?|deriv(?:ative)?)(?:wrt)?(.+)",
    r"(?:d|partial)(?:j|l|e|c|f|cost|loss|mse)d?(.+)",
    r"d?(.+?)(?:grads?|gradients?|deriv|derivative)",
)


def plain(name: str) -> str:
    """
    >>> plain("X_train"), plain("lambda_"), plain("θ_0")
    ('x', 'lambda', 'theta0')
    """
    name = spelled(name).lower()
    return (re.sub(_DECORATION, "", name) or name).replace("_", "")


@per_problem
def biases(spec: Spec) -> frozenset[str]:
    """The parameters that the model only adds, such as an intercept."""
    parts = [part for formula in spec.model.definitions.values() for part in formula.walk()]
    added = {arg.text for part in parts if part.op == "add" for arg in part.args if arg.op == "name"}
    others = {arg.text for part in parts if part.op != "add" for arg in part.args if arg.op == "name"}
    return frozenset(spec.parameters) & (added - others)


def strengths(spec: Spec) -> set[str]:
    """The constants of the penalty."""
    return {name for name, _ in spec.constants if spec.penalty and name in spec.penalty.names()}


def is_strength(name: str) -> bool:
    """Whether it is a usual name for the strength of a penalty."""
    return bool(re.fullmatch(_STRENGTH, plain(name).rstrip("0123456789")))


def _spelled_alike(spec: Spec, name: str) -> set[str]:
    """The problem's name itself; or else the parameters of that stem, as w is of w1 and w2."""
    own = [*spec.parameters, *spec.inputs, *(constant for constant, _ in spec.constants)]
    if not spec.is_plain:
        own.append("y")
    exact = {other for other in own if spelled(other) == spelled(name).rstrip("_")}
    alike = {other for other in own if plain(other) == plain(name)}
    stem = {other for other in spec.parameters if plain(split(other)[0]) == plain(name)}
    is_data = plain(name) == "x" and not spec.is_plain  # Even beside a parameter x0.
    return exact or alike or (set() if is_data else stem)


def meanings(spec: Spec, name: str) -> set[str] | None:
    """The problem's names that this one may stand for. None if it says nothing, and so may stand for any.

    >>> from derive.formula.spec import specify
    >>> spec = specify("a*x + c")
    >>> meanings(spec, "intercept"), meanings(spec, "y_pred"), meanings(spec, "q")
    ({'c'}, set(), None)
    """
    if own := _spelled_alike(spec, name):
        return own
    if spec.is_plain:
        return None
    word = plain(name).rstrip("0123456789")
    number = plain(name).removeprefix(word)

    def numbered(names: set[str]) -> set[str]:
        return {other for other in names if number and split(other)[1] == number} or names

    parameters = set(spec.parameters)
    weights = parameters - biases(spec) or parameters
    if word == "m":  # Also the slope in y = mx + c.
        return {spec.count, *weights}
    if is_strength(name):
        return numbered(strengths(spec))
    usual = {
        _X: {*spec.inputs} or {"x"},
        _Y: {"y"},
        _COUNT: {spec.count},
        _WEIGHT: parameters if number == "0" else numbered(weights),
        _BIAS: parameters if number and not spec.arrays else numbered(set(biases(spec)) or parameters),
        _PARAMETER: parameters,
        _NEVER_GIVEN: set(),
    }
    return next((names for pattern, names in usual.items() if re.fullmatch(pattern, word)), None)


def differentiated(name: str) -> list[str]:
    """What a variable of this name may be the derivative by.

    >>> "w" in differentiated("dj_dw"), differentiated("slope_grad"), differentiated("error")
    (True, ['slope'], [])
    """
    matches = (re.fullmatch(pattern, name.replace("_", ""), re.IGNORECASE) for pattern in _DERIVATIVE)
    return [match[1] for match in matches if match]


def is_cost(name: str) -> bool:
    return bool(re.fullmatch(r"j|.*(cost|loss)|mse", plain(name)))
