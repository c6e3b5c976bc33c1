"""Going back through a program of arrays: one entry at a time with the scalar rules, and then collected.

No rule knows a matrix identity, and the work never depends on the sizes.
"""

from collections.abc import Iterator
from functools import cached_property

from derive.calculus import rules
from derive.calculus.collecting import collected
from derive.calculus.contraction import contracted, multiplied_out
from derive.calculus.differentiation import Backward, Chain, Line, in_fewer_lines
from derive.calculus.entries import (
    Entries,
    Indices,
    array_of,
    free_indices,
    indices_of,
    is_entrywise,
    reindexed,
    relettered,
    summed,
)
from derive.calculus.recognising import by_name
from derive.calculus.rewrites import factored, split
from derive.calculus.simplify import last_lines
from derive.calculus.small_sizes import SmallSizes
from derive.calculus.tidy import cancels, prune, tidy
from derive.formula import tree
from derive.formula.arrays import is_array_operation, is_call, shape, without_root
from derive.formula.tree import Node

_SHORT = 30
"""A result with more symbols than this is used by its name in later lines."""


def _always_by_name(result: Node) -> bool:
    if len(shape(result)) == 2:  # Written out, it is a product of vectors, and no matrix need be formed.
        return False
    return result.size() > _SHORT or any(map(tree.is_slope_name, result.names()))


class EntryRules:
    """The rules for one chain, which is about one entry of the variable."""

    def __init__(self, backward: "ArrayBackward", entries: Entries) -> None:
        self.backward, self.entries = backward, entries
        self.board, self.definitions = backward.board, backward.program.definitions

    def by_name(self, user: Node, v: Node) -> bool:
        """Whether the derivative in `user` keeps its name: a network's layers then read alike."""
        result = self.board.results[tree.partial(self.board.program.output, user)]
        if len(user.axes) == 2 or _always_by_name(result):
            return _always_by_name(result)
        products = (part for part in self.definitions[user].walk() if part.op == "matmul")
        is_layer = bool(user.axes) and any(v in part.leaves() for part in products)
        return is_layer and v in self.definitions

    def path(self, output: Node, user: Node, v: Node) -> Node:
        """One term of the chain rule. It sums over the entries of `user`, unless only one of them moves."""
        if user == output:
            return tree.direct(output, v)
        alone = is_entrywise(self.definitions[user], array_of(v))
        at = indices_of(v) if alone else self.entries.indices(user.axes)
        slope = tree.partial(output, tree.entry(user, *at))
        if tree.partial(output, user) in self.board.results and self.by_name(user, array_of(v)):
            slope = tree.entry(tree.slope_name(output, user), *at)
        return summed(() if alone else at, tree.mul(slope, tree.direct(tree.entry(user, *at), v)))

    def output(self, output: Node, v: Node) -> rules.Move:
        known = self.board.results.get(tree.partial(output, array_of(v)))
        if known and array_of(v) in self.definitions:
            return "from above", self.entries.of(known, indices_of(v))
        users = self.board.program.users[array_of(v)]
        if users == [output]:
            return "definition", tree.partial(self.entries.with_sigmas(self.definitions[output]), v)
        return "chain", tree.add(*(self.path(output, user, v) for user in users))

    def direct(self, u: Node, v: Node) -> rules.Move:
        jacobian = self.backward.jacobians.get(array_of(u))
        if jacobian is None:
            formula = self.entries.of(self.definitions[array_of(u)], indices_of(u))
            return "definition", tree.partial(self.entries.with_sigmas(formula), v)
        own = (*indices_of(jacobian.left.args[0]), *indices_of(jacobian.left.args[1]))
        letters = dict(zip(own, (*indices_of(u), *indices_of(v)), strict=True))
        return "from above", jacobian.result.substitute(letters)

    def __call__(self, pending: Node) -> rules.Move:
        u, v = pending.args
        if pending.text == "direct":
            return self.direct(u, v)
        if not self.board.depends(u, array_of(v)):
            return "held constant", tree.ZERO
        if u.op == "entry":
            pairs = zip(indices_of(u), indices_of(v), strict=True)
            return "identity", tree.mul(*(tree.delta(k, j) for k, j in pairs if k != j))
        if u.op == "over":
            return "sum", tree.over(u.args[0], tree.partial(u.args[1], v))
        if is_call(u, "norm"):
            square = tree.partial(tree.power(u, tree.TWO), v)
            return "chain", tree.mul(tree.div(tree.ONE, tree.mul(tree.TWO, u)), square)
        if is_array_operation(without_root(u)):
            return "entries", tree.partial(self.entries.opened(u), v)
        if without_root(u) != u:
            return "entries", tree.partial(without_root(u), v)
        if not u.args and u != v:
            return self.output(u, v)
        return rules.move(pending, self.board)


class ArrayBackward(Backward):
    """
    >>> from derive.calculus.textbook import textbook
    >>> from derive.formula.printing import formula_text
    >>> from derive.formula.spec import specify
    >>> spec = specify("softmax(W @ x)", "cross-entropy")
    >>> formula_text(ArrayBackward(spec, textbook(spec), [spec.leaf("W")]).slope(spec.leaf("W")))
    'outer(yhat - y, x)'
    """

    @cached_property
    def checker(self) -> SmallSizes:
        """Each chain gets a copy, which knows the results before it."""
        return SmallSizes(self.spec, self.program)

    @cached_property
    def jacobians(self) -> dict[Node, Chain]:
        """∂uₖ/∂zⱼ for each u = softmax(z). It takes some algebra, and so gets a chain of its own."""
        softmaxes = ((u, f) for u, f in self.program.definitions.items() if is_call(f, "softmax"))
        return {u: self._jacobian(u, f) for u, f in softmaxes if not f.args[0].args}

    def _jacobian(self, u: Node, formula: Node) -> Chain:
        entries, (z,) = Entries(self.spec), formula.args
        j, k = entries.indices(z.axes + u.axes)
        quotient, left = entries.of(formula, (k,)), tree.direct(tree.entry(u, k), tree.entry(z, j))
        start = tree.partial(quotient, tree.entry(z, j))
        lines = [("definition", start), *in_fewer_lines(start, EntryRules(self, entries))]
        lines.append(("one term", contracted(prune(tree.unmarked(lines[-1][1])))))
        names = {tree.entry(u, at): reindexed(quotient, k, at) for at in (k, j)}
        named = by_name(split(lines[-1][1]), names)
        lines += [("expand", named.replace(names)), ("by name", named), ("factor", factored(named))]
        return Chain(left, left, lines, self.checker.copy())

    def _is_unit(self, name: Node) -> bool:
        formula = self.program.definitions[name]
        return not is_array_operation(formula) and super()._is_unit(name)

    def definitions_in_entries(self, line: Node) -> dict[Node, Node]:
        """The definitions that go entry by entry, at each place where the line has an entry."""
        places = dict.fromkeys([(), *(indices_of(part) for part in line.walk())])
        found = {}
        for name, formula in self.program.definitions.items():
            for at in places:
                fits = tuple(index.axes[0] for index in at) == name.axes
                if fits and not (at and any(map(is_array_operation, formula.walk()))):
                    found[tree.entry(name, *at)] = Entries(self.spec).of(formula, at)
        return found

    def _summed_out(self, line: Node, at: Indices) -> Iterator[Line]:
        """The lines after the last rule, up to where no δ is left."""
        if contracted(line) != line and cancels(line):
            line = tidy(line)
            yield "cancel", line
        if multiplied_out(line) != line:
            yield "expand", multiplied_out(line)
        if contracted(line) != line:
            line = relettered(self.spec, prune(contracted(line)), at)
            yield "one term", line
        y = self.spec.leaf("y")
        totals = [
            part for part in line.walk() if part.op == "over" and part.args[1] == tree.entry(y, part.args[0])
        ]
        totals += [part for part in line.walk() if part == tree.call("sum", y)]
        if totals and self.spec.target == "class":
            yield "one-hot", prune(line.replace(dict.fromkeys(totals, tree.ONE)))

    def entry_chain(self, left: Node, start: Node) -> Chain:
        """For one entry of the variable that `left` is a derivative in."""
        entries, v = Entries(self.spec), left.args[1]
        at = entries.indices(v.axes)
        left = tree.partial(left.args[0], tree.entry(v, *at))
        start = tree.partial(entries.with_sigmas(start.args[0]), tree.entry(v, *at))
        lines = [] if left == start else [("definition", start)]
        lines += in_fewer_lines(start, EntryRules(self, entries))
        lines += self._summed_out(prune(tree.unmarked(lines[-1][1])), at)
        last = tree.unmarked(lines[-1][1])
        lines += last_lines(self.spec, last, self.definitions_in_entries(last), left == start, self.purpose)
        return Chain(left, start, lines, self.checker.copy())

    def chain(self, left: Node, start: Node) -> Chain:
        one = self.entry_chain(left, start)
        at, last = indices_of(one.left.args[1]), tree.unmarked(one.lines[-1][1])
        assert set(free_indices(last)) <= set(at)
        whole = collected(last, at)
        if whole == last:
            return one
        self.entry_chains[left] = one
        lines = [("collected", whole)]
        if _inside_cases(whole) != whole:
            lines.append(("expand", _inside_cases(whole)))
        return Chain(left, start, lines, self.checker.copy())

    def keep(self, v: Node, result: Node) -> Node:
        """Each later line chooses between the formula and the name."""
        name = tree.slope_name(self.program.output, v)
        self.named[name] = result
        if v not in self.program.definitions:
            return result
        if _always_by_name(result):
            self.checker.forget(name)
        else:
            self.checker.learn(v, result)
        return result

    @cached_property
    def direction(self) -> list[Node]:
        return [tree.name(f"d'{k}", v.axes) for k, v in enumerate(self.variables)]

    def along(self, slope: Node, step: Node) -> Node:
        product = super().along(slope, step)
        return tree.call("sum", product) if shape(step) else product


def _inside_cases(node: Node) -> Node:
    """Under Σ, {a if c; 0 otherwise}·x is {a·x if c; 0 otherwise}: an example counts, or it does not."""
    if node.op != "sum":
        return node.map(_inside_cases)
    term = node.args[0]
    if term.op != "mul" or len(term.args) != 2 or not is_call(term.args[0], "where"):
        return node
    (condition, value, otherwise), vector = term.args[0].args, term.args[1]
    if shape(term.args[0]) or vector.args or otherwise != tree.ZERO:
        return node
    return tree.total(tree.call("where", condition, tidy(tree.mul(value, vector)), otherwise))
