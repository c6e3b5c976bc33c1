"""The two ways to fail: bad input, or a fault of our own."""


class InputError(ValueError):
    """Bad input. The message says what was wrong, where, and what to try."""


class CheckError(AssertionError):
    """A derived result failed its own check. This is a fault in the rules, never in the input."""
