"""Options as objects.

An option is one field of a frozen dataclass. The field holds its public name, its default, its
check and its help. The functions' keywords, the commands' flags, a child process's arguments and
the stored settings all come from there, so adding an option is adding that field.
"""

from __future__ import annotations

import inspect
import math
import operator
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import wraps
from typing import Any, TypeVar, cast

from .errors import InputError

Self = TypeVar("Self", bound="Options")
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Check:
    """Turns a Python value, or a command line's text, into an option's value, or raises."""

    convert: Callable[[Any], Any]
    expected: str
    metavar: str | None = None
    adds_up: bool = False  # whether the flag may be given again, with more


@dataclass(frozen=True)
class Option:
    """`name` is the keyword, the flag and the stored key, whatever the field is called."""

    name: str
    default: Any
    check: Check
    help: str

    @property
    def flag(self) -> str:
        """The command line's. A switch that is on by default has a flag that turns it off."""
        return as_flag(f"no_{self.name}" if self.default is True else self.name)

    def value(self, given: Any) -> Any:
        """What was given, as a plain Python value."""
        if given is None and self.default is None:
            return None
        try:
            return self.check.convert(given)
        except (TypeError, ValueError):
            words = self.name.replace("_", " ")
            message = f"{words} must be {self.check.expected}, not {given!r}"
            raise InputError(message, self.name) from None


def option(name: str, default: Any, check: Check, help: str) -> Any:
    """A field of an `Options` dataclass."""
    return field(default=default, metadata={"option": Option(name, default, check, help)})


def as_flag(name: str) -> str:
    """How the command line names an option."""
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Options:
    """A group of options. Making one checks every value."""

    def __post_init__(self) -> None:
        for attribute, declared in self.declared().items():
            object.__setattr__(self, attribute, declared.value(getattr(self, attribute)))

    @classmethod
    def declared(cls) -> dict[str, Option]:
        """Each option, by its field's name."""
        return {member.name: member.metadata["option"] for member in fields(cls)}

    @classmethod
    def of(cls: type[Self], named: Mapping[str, Any]) -> Self:
        """From keywords, parsed arguments or a stored record. Other names are ignored."""
        declared = cls.declared().items()
        return cls(**{key: named[option.name] for key, option in declared if option.name in named})

    def record(self) -> dict[str, Any]:
        """The values by their public names: the keywords that give them, and their stored form."""
        return {option.name: getattr(self, key) for key, option in self.declared().items()}

    def arguments(self) -> list[str]:
        """The command-line arguments that give these values."""
        arguments = []
        for attribute, declared in self.declared().items():
            value = getattr(self, attribute)
            if value == declared.default:
                continue
            if declared.check is SWITCH:
                arguments.append(declared.flag)
            elif isinstance(value, tuple):
                arguments.append(f"{declared.flag}={','.join(map(str, value))}")
            else:
                arguments.append(f"{declared.flag}={value}")
        return arguments


def takes(*groups: type[Options]) -> Callable[[Function], Function]:
    """Make a function's `**options` those of these groups, in its signature and its help too."""
    declared = {option.name: option for group in groups for option in group.declared().values()}

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = list(signature.parameters.values())[:-1]
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default)
            for name, option in declared.items()
        ]
        signature = signature.replace(parameters=own + added)

        @wraps(function)
        def checked(*args: Any, **keywords: Any) -> Any:
            signature.bind(*args, **keywords)  # raises TypeError for a misspelt keyword
            return function(*args, **keywords)

        lines = [f"    {name}: {option.help}" for name, option in declared.items()]
        checked.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Options:", *lines])
        checked.__signature__ = signature  # type: ignore[attr-defined]
        return cast(Function, checked)

    return decorate


def whole_number(value: Any) -> int:
    """An int from any kind of integer, or from its text."""
    return int(value) if isinstance(value, str) else operator.index(value)


def whole(least: int, most: float = math.inf) -> Check:
    """A whole number within these limits."""

    def convert(value: Any) -> int:
        if not least <= whole_number(value) <= most:
            raise ValueError
        return whole_number(value)

    limits = f"at least {least}" if most == math.inf else f"at least {least} and at most {most:,}"
    return Check(convert, f"a whole number, {limits}", "N")


def number(expected: str, metavar: str, allowed: Callable[[float], bool]) -> Check:
    """A number that passes a test."""

    def convert(value: Any) -> float:
        if not allowed(float(value)):
            raise ValueError
        return float(value)

    return Check(convert, expected, metavar)


def positive(metavar: str) -> Check:
    """A finite number above zero."""
    return number("positive", metavar, lambda value: 0 < value < math.inf)


def one_of(*choices: str) -> Check:
    """One of a few words."""
    return Check(
        lambda value: choices[choices.index(value)],
        " or ".join(choices),
        "{" + ",".join(choices) + "}",
    )


def text(metavar: str) -> Check:
    """Any text."""
    return Check(str, "text", metavar)


def names(metavar: str) -> Check:
    """A list of texts, or one text with commas between them."""

    def convert(value: Any) -> tuple[str, ...]:
        parts = value.split(",") if isinstance(value, str) else value or ()
        return tuple(filter(None, (str(part).strip() for part in parts)))

    return Check(convert, "names", f"{metavar}[,{metavar}]")


def path(metavar: str) -> Check:
    """A path. It is made absolute, so that it means the same in another process."""
    return Check(os.path.abspath, "a path", metavar)


CONDITIONS = replace(names("LEVEL"), metavar="COLUMN=LEVEL[,LEVEL]", adds_up=True)
SWITCH = Check(bool, "true or false")
SHARE = number("between 0 and 1", "SHARE", lambda value: 0 < value < 1)


@dataclass(frozen=True)
class OutputOptions(Options):
    """What a command may replace."""

    overwrite: bool = option(
        "overwrite", False, SWITCH, "also replace results that came from other inputs"
    )


@dataclass(frozen=True)
class CompareOptions(Options):
    """How two shapes are compared."""

    align: bool = option(
        "align", False, SWITCH, "first move A rigidly onto B, by iterative closest points"
    )
