"""The one error that bad input raises."""


class InputError(ValueError):
    """Bad input. The message says what was wrong, where, and what to try."""
