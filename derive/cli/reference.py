"""The commands and their options as plain text, for the site's reference page."""

from typing import Any

from typer.main import get_command

from derive.cli.commands import app
from derive.site.scene import Command


def _option(option: Any) -> tuple[str, str]:
    """How it is typed, and what it means. Typer keeps the class of `option` private."""
    flag = option.opts[0] if option.opts[0].startswith("-") else ""
    meaning = option.help or ""
    if option.default is not None and option.default is not False:
        meaning += f" Default: `{option.default}`."
    if option.required:
        meaning += " Required."
    return f"{flag} {option.metavar or ''}".strip(), meaning


def _commands() -> tuple[Command, ...]:
    group: Any = get_command(app)
    return tuple(
        Command(name, command.help, tuple(map(_option, command.params)))
        for name, command in group.commands.items()
    )


COMMANDS = _commands()
