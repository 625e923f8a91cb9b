"""How long jobs report their progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int, str], None]
"""Called with the stage's name, the items done, the items in all, and a remark."""


def silent(stage: str, done: int, total: int, remark: str) -> None:
    """Report nothing."""
