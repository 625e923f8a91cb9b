"""The errors that users are meant to read."""

from collections.abc import Sequence


class InputError(ValueError):
    """A file, shape or setting cannot be used. The message is one line and names the cause."""


class Mistakes(InputError):
    """Several faults that were found together, one on each line of the message."""

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__("\n".join(lines))


USER_ERRORS = (InputError, OSError, MemoryError)


def describe(error: BaseException) -> str:
    """One line that says what went wrong."""
    if isinstance(error, OSError) and error.strerror:
        name = error.filename2 or error.filename
        return f"{error.strerror}: {name}" if name else error.strerror
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    text = " ".join(str(error).split())
    return text if isinstance(error, USER_ERRORS) else f"unexpected {type(error).__name__}: {text}"
