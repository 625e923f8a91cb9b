"""The errors that users are meant to read."""

from __future__ import annotations

from collections.abc import Callable, Sequence


class InputError(ValueError):
    """A file, shape or setting cannot be used. The message is one line and names the cause.

    Attributes:
        message: The cause, in words that suit any interface.
        option: The option that would mend it, if any. Each interface shows it in its own way.
    """

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.option = option

    def __str__(self) -> str:
        return describe(self, as_keyword)

    def about(self, subject: object) -> InputError:
        """The same error, with the name of what it is about in front."""
        return InputError(f"{subject}: {self.message}", self.option)


class FormError(InputError):
    """A shape is open or in several pieces, where one solid part is needed."""


class Mistakes(InputError):
    """Several faults that were found together, one on each line of the message."""

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__("\n".join(lines))
        self.lines = tuple(lines)

    def __str__(self) -> str:
        return self.message


class WouldOverwrite(InputError, FileExistsError):
    """Going on would cost the user results or files. Nothing has been replaced."""

    def __init__(self, loss: str) -> None:
        super().__init__(f"{loss}; choose another folder, or allow overwriting", "overwrite")
        self.loss = loss


USER_ERRORS = (InputError, OSError, MemoryError)


def as_keyword(option: str) -> str:
    """How Python names an option."""
    return f"{option}="


def describe(error: BaseException, name_option: Callable[[str], str] | None = None) -> str:
    """One line that says what went wrong, and what the interface calls the option to mend it."""
    if isinstance(error, InputError):
        text = " ".join(error.message.split())
        hint = name_option(error.option) if name_option and error.option else ""
        return f"{text} ({hint})" if hint else text
    if isinstance(error, OSError) and error.strerror:
        name = error.filename2 or error.filename
        return f"{error.strerror}: {name}" if name else error.strerror
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    text = " ".join(str(error).split())
    return text if isinstance(error, OSError) else f"unexpected {type(error).__name__}: {text}"


def as_input_error(error: BaseException) -> InputError:
    """Any error in the form that can be kept with a case, or sent between processes."""
    return InputError(describe(error), error.option if isinstance(error, InputError) else None)


def listed(values: Sequence[object], most: int = 12) -> str:
    """The first few values, for a message."""
    text = ", ".join(map(repr, values[:most]))
    return f"{text} and {len(values) - most} more" if len(values) > most else text


def counted(count: int, noun: str) -> str:
    """A number of things, such as "1 case" or "3 cases"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def percent(share: float) -> str:
    """A share that is not zero, such as "21.4 %" or "less than 0.1 %"."""
    return f"{100 * share:.1f} %" if share >= 0.001 else "less than 0.1 %"
