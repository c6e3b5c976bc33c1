"""The letters in which an update rule is shown beside a problem."""

from derive.calculus.newton_step import LOWEST, NEXT
from derive.calculus.update import learning_rate
from derive.formula import tree
from derive.formula.names import GREEK, fresh, spelled
from derive.formula.spec import Spec
from derive.formula.tree import Node
from derive.formula.updates import ALPHA, GRADIENT, GREEK_NAMES, THETA, Rule

_SPARE_GREEK, _SPARE_LATIN = "gamma rho mu nu phi psi xi", "u r q p k d c"


def rule_letters(spec: Spec, rule: Rule) -> dict[Node, Node]:
    """For each of the rule's names. Where the problem has taken one, the rule gets another.

    >>> from derive.formula.spec import specify
    >>> from derive.formula.updates import update_rule
    >>> letters = rule_letters(specify(), update_rule("adam"))  # m is the number of examples.
    >>> [letters[tree.name(name)].text for name in ("m", "mhat", "v", "eps")]
    ['u', 'uhat', 'v', 'epsilon']
    """
    leaves = (leaf for line in rule.lines for part in line for leaf in part.leaves())
    names = list(dict.fromkeys(leaf.text for leaf in (THETA, GRADIENT, *leaves)))
    problems = {GREEK_NAMES.get(name, spelled(name)) for name in spec.order}
    if not spec.is_plain:
        problems.add(spec.count)
    if spec.parameters[1:] == () and spelled(spec.parameters[0]) == THETA.text:
        problems.discard(THETA.text)  # They are the same θ.
    letters: dict[str, str] = {}
    if ALPHA.text in names and learning_rate(spec).name not in names:
        letters[ALPHA.text] = learning_rate(spec).name
    for name in sorted(set(names) - set(letters), key=lambda name: (name.endswith("hat"), names.index(name))):
        stem = name.removesuffix("hat")
        wanted = letters[stem] + "hat" if stem in letters else GREEK_NAMES.get(name, name)
        if wanted != name and wanted in names:
            wanted = name
        if wanted in problems:
            spare = _SPARE_GREEK if wanted.rstrip("0123456789") in GREEK else _SPARE_LATIN
            wanted = fresh(spare, {*problems, *names, *letters.values()})
        letters[name] = wanted
    theta = letters[THETA.text]
    letters |= {LOWEST.text: f"{theta}_min", NEXT.text: f"{theta}_new"}
    return {tree.name(name): tree.name(letter) for name, letter in letters.items()}
