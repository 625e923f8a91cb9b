"""From groups of options to a command's arguments, and back."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..options import SWITCH, Option, Options
from .console import Console

Run = Callable[[argparse.Namespace, Console], int]


class Once(argparse.Action):
    """Refuses a second value, where argparse would silently keep only the last."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        """Keep the value."""
        given = vars(namespace).setdefault("given", {})
        if given.setdefault(self.dest, value) != value:
            parser.error(f"{flag} is given twice, as {given[self.dest]} and {value}, and takes one")
        setattr(namespace, self.dest, value)


class AddUp(argparse.Action):
    """Joins the lists of a flag that is given several times."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        """Keep the value, after any earlier one."""
        setattr(
            namespace, self.dest, ",".join(filter(None, [getattr(namespace, self.dest), value]))
        )


def add_command(
    commands: Any,
    name: str,
    summary: str,
    details: str,
    run: Run,
    output: str | None = None,
    file: str = "",
) -> argparse.ArgumentParser:
    """A command's parser, with `-o DIR`, which is needed unless `output` gives its default.

    A command that writes one file has that in place of DIR.
    """
    parser: argparse.ArgumentParser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=details,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=run, option_names=[])
    parser.add_argument(
        "-o",
        "--output",
        action=Once,
        type=Path,
        metavar=file or "DIR",
        required=not output,
        default=output,
        help=f"the {'file' if file else 'folder'} to write to"
        + (f" (default: {output})" if output else ""),
    )
    parser.add_argument("--events", action="store_true", help=argparse.SUPPRESS)
    return parser


def add_options(parser: argparse.ArgumentParser, title: str, *groups: type[Options]) -> None:
    """A flag for each option of these groups, under one title. The first of a name stands."""
    section = parser.add_argument_group(title)
    names = parser.get_default("option_names")
    for group in groups:
        for option in group.declared().values():
            if option.name not in names:
                names.append(option.name)
                section.add_argument(option.flag, dest=option.name, **_settings(option))


def _settings(option: Option) -> dict[str, Any]:
    text = option.help.replace("%", "%%")
    if option.check is SWITCH:
        action, text = ("store_false", f"do not {text}") if option.default else ("store_true", text)
        return {"action": action, "help": text}
    if option.default not in (None, ()):
        text += f" (default: {option.default})"
    return {
        "action": AddUp if option.check.adds_up else Once,
        "default": option.default,
        "metavar": option.check.metavar,
        "help": text,
    }


def keywords(args: argparse.Namespace) -> dict[str, Any]:
    """The command's options, as its function takes them."""
    return {name: getattr(args, name) for name in args.option_names}
