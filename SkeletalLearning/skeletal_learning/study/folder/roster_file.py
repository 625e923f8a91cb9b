"""roster.csv, the one output that the user may edit and run from, and so must never lose."""

from __future__ import annotations

import hashlib
from pathlib import Path

from ...io.overwriting import Protection
from ...io.storage import file_digest, patiently, write_bytes, write_text
from ...io.tables import table_text
from ...roster.gathering import Roster

FILE = "roster.csv"
DIGEST = ".roster.sha256"  # of the file as it was written


class RosterFile:
    """The file in a run's folder. It is left alone where it is one of the run's tables."""

    def __init__(self, root: Path, tables: list[Path], protection: Protection) -> None:
        self.path = root / FILE
        self._digest_path = root / DIGEST
        self._is_input = self.path.resolve() in {table.resolve() for table in tables}
        self._seen = self._digest()
        written = (
            patiently(self._digest_path.read_text).split() if self._digest_path.is_file() else []
        )
        self._is_users = not self._is_input and self._seen not in ("", *written)
        self._protection = protection

    def require_free(self) -> None:
        """Refuse to replace a file that the user has made or edited."""
        if self._is_users:
            self._protection.require_consent(
                f"this would lose the edits in {self.path}, which can be given as the input"
            )

    def write(self, roster: Roster) -> bool:
        """Write it, unless it is an input or has been edited during the run."""
        if self._is_input or self._digest() != self._seen:
            return False
        text = table_text(roster.rows(), for_excel=True)
        new = hashlib.sha256(text.encode()).hexdigest()
        write_text(self._digest_path, f"{self._seen}\n{new}\n")  # a stop may leave either file
        write_bytes(self.path, text.encode())
        write_text(self._digest_path, f"{new}\n")
        return True

    def _digest(self) -> str:
        return file_digest(self.path) if self.path.is_file() else ""
