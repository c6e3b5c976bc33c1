r"""TeX macros, written out, so that each formula stands on its own wherever it is typeset or pasted.

>>> macros = Macros()
>>> macros.expanded(r"\newcommand{\norm}[1]{\|#1\|}")
''
>>> macros.expanded(r"\norm{w}^2")
'\\|w\\|^2'
"""

import re
from collections import deque
from itertools import islice
from typing import NamedTuple

from numeric.errors import InputError

Tokens = deque[str]

_TOKEN = re.compile(r"\\(?:begin|end)\{[^{}]*\}|\\[A-Za-z]+|\\.|#[1-9]|.", re.DOTALL)
_MOST_EXPANSIONS = 2000
"""Far more than a formula needs. A macro that calls itself never ends."""
_ACCENTS = "hat widehat tilde widetilde bar overline underline vec dot ddot check breve sqrt"
_FONTS = "mathbf mathrm mathit mathsf mathcal mathbb boldsymbol bm"
_TAKES = {"^": 1, "_": 1}
"""Commands that are often given a macro with no braces, and how many arguments each takes."""
_TAKES |= {f"\\{name}": 1 for name in f"{_ACCENTS} {_FONTS}".split()}
_TAKES |= {f"\\{name}": 2 for name in ("frac", "dfrac", "tfrac", "binom")}


class Macro(NamedTuple):
    body: list[str]
    arguments: int = 0
    default: list[str] | None = None
    """If there is one, the first argument is optional."""


def tokens(tex: str) -> Tokens:
    return deque(_TOKEN.findall(tex))


def joined(parts: list[str]) -> str:
    tex = ""
    for before, token in zip(["", *parts], parts, strict=False):
        if re.fullmatch(r"\\[A-Za-z]+", before) and token[:1].isalpha():
            tex += " "
        tex += token
    return tex


def _skip(rest: Tokens, token: str) -> bool:
    """Takes this token, and the spaces before it, if it comes next."""
    spaces = next((k for k, found in enumerate(rest) if not found.isspace()), len(rest))
    if list(islice(rest, spaces, spaces + 1)) != [token]:
        return False
    for _ in range(spaces + 1):
        rest.popleft()
    return True


def _until(rest: Tokens, closing: str) -> list[str]:
    taken: list[str] = []
    depth = 0
    while rest:
        token = rest.popleft()
        if token == closing and depth == 0:
            return taken
        depth += {"{": 1, "}": -1}.get(token, 0)
        taken.append(token)
    raise InputError(f"a {closing} is missing.")


def argument(rest: Tokens) -> list[str]:
    """Takes what is in the next braces, or else one token."""
    if _skip(rest, "{"):
        return _until(rest, "}")
    while rest and rest[0].isspace():
        rest.popleft()
    if not rest:
        raise InputError("an argument is missing.")
    return [rest.popleft()]


def _optional(rest: Tokens) -> list[str] | None:
    return _until(rest, "]") if _skip(rest, "[") else None


def _name(rest: Tokens) -> str:
    return "".join(argument(rest)).strip()


def _definition(rest: Tokens) -> Macro:
    """Reads [count][default]{body}."""
    count = "".join(_optional(rest) or "0").strip()
    if not re.fullmatch("[0-9]", count):
        raise InputError(f"a macro cannot have {count!r} arguments.")
    default = _optional(rest)
    return Macro(argument(rest), int(count), default)


def _called(macro: Macro, rest: Tokens) -> list[str]:
    given = []
    if macro.default is not None:
        first = _optional(rest)
        given.append(macro.default if first is None else first)
    while len(given) < macro.arguments:
        given.append(argument(rest))
    values = {f"#{k}": value for k, value in enumerate(given, 1)}
    return [token for part in macro.body for token in values.get(part, [part])]


class Macros:
    """Those that have been defined so far."""

    def __init__(self) -> None:
        self.known: dict[str, Macro] = {}

    def _new_command(self, rest: Tokens) -> None:
        _skip(rest, "*")
        name = _name(rest)
        self.known[name] = _definition(rest)

    def _provide_command(self, rest: Tokens) -> None:
        name = _name(rest)
        self.known.setdefault(name, _definition(rest))

    def _new_environment(self, rest: Tokens) -> None:
        name = _name(rest)
        self.known[f"\\begin{{{name}}}"] = _definition(rest)
        self.known[f"\\end{{{name}}}"] = Macro(argument(rest))

    def _operator(self, rest: Tokens) -> None:
        star = "*" if _skip(rest, "*") else ""
        name = _name(rest)
        self.known[name] = Macro([*tokens(f"\\operatorname{star}{{"), *argument(rest), "}"])

    def _def(self, rest: Tokens) -> None:
        name, count = _name(rest), 0
        while _skip(rest, f"#{count + 1}"):
            count += 1
        if not _skip(rest, "{"):
            raise InputError(f"the arguments of {name} have delimiters.")
        self.known[name] = Macro(_until(rest, "}"), count)

    def _let(self, rest: Tokens) -> None:
        name = _name(rest)
        _skip(rest, "=")
        meaning = _name(rest)
        # With the space, a built-in command keeps its meaning even if it is redefined later.
        self.known[name] = self.known.get(meaning, Macro([f"{meaning} "]))

    def _brace_macros(self, rest: Tokens, count: int) -> None:
        r"""In \hat\vx, all that \vx stands for is the argument."""
        taken: list[str] = []
        for _ in range(count):
            while rest and rest[0].isspace():
                taken.append(rest.popleft())
            if not rest:
                break
            macro = self.known.get(rest[0])
            if rest[0] == "{" or (macro and not macro.arguments):
                taken += ["{", *argument(rest), "}"]
            else:
                taken.append(rest.popleft())
        rest.extendleft(reversed(taken))

    def expanded(self, tex: str) -> str:
        """With its definitions learnt and taken out, and each macro replaced by its meaning."""
        definers = {
            r"\newcommand": self._new_command,
            r"\renewcommand": self._new_command,
            r"\providecommand": self._provide_command,
            r"\newenvironment": self._new_environment,
            r"\renewenvironment": self._new_environment,
            r"\DeclareMathOperator": self._operator,
            r"\def": self._def,
            r"\gdef": self._def,
            r"\let": self._let,
        }
        rest = tokens(tex)
        done: list[str] = []
        expansions = 0
        while rest:
            token = rest.popleft()
            if token in definers:
                definers[token](rest)
            elif token in self.known:
                expansions += 1
                if expansions > _MOST_EXPANSIONS or len(rest) > len(tex) * _MOST_EXPANSIONS:
                    raise InputError(f"the macro {token} never ends.")
                rest.extendleft(reversed(_called(self.known[token], rest)))
            else:
                self._brace_macros(rest, _TAKES.get(token, 0))
                done.append(token)
        return joined(done).strip()
