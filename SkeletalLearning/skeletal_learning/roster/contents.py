"""What the cases' files hold, so that a file is known by its content and not by its name."""

from __future__ import annotations

from pathlib import Path

from ..errors import USER_ERRORS, InputError, as_input_error
from ..io.detached import content_digest
from ..io.folders import require_shape_file


class Contents:
    """Each file is read once, when it is first asked about."""

    def __init__(self) -> None:
        self._outcomes: dict[Path, str | InputError] = {}

    def digest(self, path: Path) -> str | None:
        """None if the file cannot be read."""
        outcome = self._outcome(path)
        return outcome if isinstance(outcome, str) else None

    def error(self, path: Path) -> InputError | None:
        """Why the file cannot be read, if it cannot."""
        outcome = self._outcome(path)
        return None if isinstance(outcome, str) else outcome

    def _outcome(self, path: Path) -> str | InputError:
        if path not in self._outcomes:
            try:
                require_shape_file(path)
                self._outcomes[path] = content_digest(path)
            except USER_ERRORS as error:
                self._outcomes[path] = as_input_error(error)
        return self._outcomes[path]
