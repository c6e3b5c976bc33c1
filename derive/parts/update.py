"""The update rule."""

from collections.abc import Iterator

from derive.calculus.newton_step import LOWEST, landing
from derive.calculus.rule_letters import rule_letters
from derive.formula import tree
from derive.formula.arrays import is_call
from derive.formula.spec import Spec
from derive.formula.tree import Node, say
from derive.formula.update_shapes import VECTOR, rank, vector_names, with_inverses
from derive.formula.updates import ALPHA, GRADIENT, HESSIAN, IDENTITY, STEP, THETA, Rule
from derive.render import document
from derive.render.document import Item
from derive.render.phrases import joined


def _on_the_board(node: Node, vectors: set[Node]) -> Node:
    """A dot product is uᵀv."""
    if node.op == "matmul" and node.args[0].op == "matmul":  # (u @ H) @ v is u @ (H @ v).
        (u, middle), v = node.args[0].args, node.args[1]
        if rank(u, vectors) == VECTOR:
            node = tree.matmul(u, tree.matmul(middle, v))
    is_dot = node.op == "matmul" and rank(node.args[0], vectors) == VECTOR
    node = node.map(lambda arg: _on_the_board(arg, vectors))
    return tree.matmul(tree.transpose(node.args[0]), node.args[1]) if is_dot else node


def board_lines(rule: Rule, letters: dict[Node, Node]) -> Iterator[Node]:
    for name, formula in rule.lines:
        shown = with_inverses(_on_the_board(formula, vector_names(rule.lines)))
        yield tree.compare(name, "←", shown).substitute(letters)


def _goes_by_entries(rule: Rule) -> bool:
    """Whether the rule does something to a vector that linear algebra does not."""
    vectors = vector_names(rule.lines)
    for node in (node for _, formula in rule.lines for node in formula.walk()):
        holds = [rank(arg, vectors) == VECTOR for arg in node.args]
        if node.op == "mul" and sum(holds) > 1:
            return True
        if node.op == "div" and holds[1]:
            return True
        if node.op in ("pow", "call") and any(holds) and not is_call(node, "solve", "sum", "norm"):
            return True
    return False


def _conventions(rule: Rule, letters: dict[Node, Node]) -> Iterator[Item]:
    words: list[str | Node] = []
    if rule.state:
        state = joined([letters[name] for name in rule.state], " and ")
        words += ["Before the first step, ", *state, " are 0. " if rule.state[1:] else " is 0. "]
    if rule.uses(STEP):
        words += ["The steps are counted by ", tree.equal(letters[STEP], tree.ONE), ", 2, 3 and so on. "]
    values = [
        tree.equal(letters[name], value) for name, value in sorted(rule.hyper.items()) if value is not None
    ]
    if values:
        words += ["Here ", *joined(values), ". "]
    if _goes_by_entries(rule):
        words.append("Arithmetic on vectors goes entry by entry. ")
    if words:
        yield say(*words[:-1], str(words[-1]).rstrip())


def _derivatives(spec: Spec, rule: Rule, letters: dict[Node, Node]) -> Iterator[Item]:
    parameters = joined([spec.leaf(name) for name in spec.parameters])
    words: list[str | Node] = [
        "The vector ",
        letters[THETA],
        " lists ",
        "the entries of " if spec.arrays else "",
        *parameters,
        ". ",
    ]
    if rule.uses(IDENTITY):
        words += ["The identity matrix is ", letters[IDENTITY], ". "]
    words.append("At the point where the step starts, ")
    if rule.uses(HESSIAN):
        words += [letters[HESSIAN], " is the Hessian, and "]
    yield say(*words, letters[GRADIENT], " lists the derivatives:")
    yield from document.named_slopes(spec)
    yield from document.results(spec)


def _one_step(spec: Spec, rule: Rule, letters: dict[Node, Node]) -> Iterator[Item]:
    found = landing(spec, rule, letters)
    if found is None:
        return
    gradient, chain = found
    hessian = letters[HESSIAN]
    yield say(
        "This cost is quadratic, so ", hessian, " is the same everywhere. If ", hessian,
        " is positive definite, there is one minimum ", letters[LOWEST], ". The gradient is 0 there, so",
        formula=tree.equal(letters[GRADIENT], gradient),
    )  # fmt: skip
    with_alpha: list[str | Node]
    with_alpha = [" with ", tree.equal(letters[ALPHA], tree.ONE)] if ALPHA in rule.hyper else []
    yield say("From any start, one step", *with_alpha, " lands on the minimum:")
    yield chain


def items(spec: Spec, rule: Rule) -> Iterator[Item]:
    letters = rule_letters(spec, rule)
    if rule.is_plain:
        yield from document.update(spec)
        yield from _conventions(rule, letters)
        return
    yield from (say(formula=line) for line in board_lines(rule, letters))
    yield from _conventions(rule, letters)
    yield from _derivatives(spec, rule, letters)
    yield from _one_step(spec, rule, letters)
