"""Arrays that wait in a temporary file, so that thousands of them take no memory."""

from __future__ import annotations

import math
import mmap
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import chain, islice
from typing import IO, Any

import numpy as np

from ..geometry.arrays import Array

HELD_BYTES = 2**20  # a spool keeps this much in memory before it makes a file
ROWS_IN_A_BLOCK = 128

Layout = tuple[tuple[str, np.dtype, tuple[int, ...]], ...]


class Spool:
    """A file with no name. It goes with the last of its arrays, or with the process."""

    def __init__(self) -> None:
        self._held = 0

    def keep(self, arrays: Mapping[str, Array]) -> Mapping[str, Array]:
        """The same arrays. Each is read back whenever it is asked for."""
        self._held += sum(array.nbytes for array in arrays.values())
        if self._held <= HELD_BYTES:
            return arrays
        try:
            start = self._append(b"".join(array.tobytes() for array in arrays.values()))
        except OSError as error:  # a full disk names no file
            raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from error
        layout = tuple((name, array.dtype, array.shape) for name, array in arrays.items())
        return _Spooled(self, start, _shared(layout))

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  (it outlives this call)
        weakref.finalize(self, file.close)
        return file

    def _append(self, content: bytes) -> int:
        start = self._file.seek(0, 2)
        while content:
            content = content[self._file.write(content) :]
        return start

    def read(self, start: int, size: int) -> bytearray:
        """These bytes. A mapping moves no file position, which threads and forks would share."""
        if not size:
            return bytearray()
        lead = start % mmap.ALLOCATIONGRANULARITY
        with mmap.mmap(
            self._file.fileno(), lead + size, access=mmap.ACCESS_READ, offset=start - lead
        ) as window:
            return bytearray(window[lead:])


@lru_cache(maxsize=4096)
def _shared(layout: Layout) -> Layout:
    """One object for equal layouts."""
    return layout


class _Spooled(Mapping[str, Array]):
    __slots__ = ("_layout", "_spool", "_start")

    def __init__(self, spool: Spool, start: int, layout: Layout) -> None:
        self._spool = spool
        self._start = start
        self._layout = layout

    def __getitem__(self, wanted: str) -> Array:
        start = self._start
        for name, dtype, shape in self._layout:
            size = dtype.itemsize * math.prod(shape)
            if name == wanted:
                return np.ndarray(shape, dtype, self._spool.read(start, size))
            start += size
        raise KeyError(wanted)

    def __iter__(self) -> Iterator[str]:
        return (name for name, _, _ in self._layout)

    def __len__(self) -> int:
        return len(self._layout)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or one that is sent to another process, has the arrays themselves."""
        return dict, (dict(self),)


class Stack:
    """Arrays of one shape, such as one for each case. It can be gone through again and again."""

    def __init__(self, rows: Iterable[Array]) -> None:
        spool = Spool()
        waiting = iter(rows)
        self._blocks = []
        self._count = 0
        self._last = -1, np.zeros(0)
        while block := list(islice(waiting, ROWS_IN_A_BLOCK)):
            self._blocks.append(spool.keep({"rows": np.array(block)}))
            self._count += len(block)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Array]:
        return chain.from_iterable(self.blocks)

    def __getitem__(self, row: int) -> Array:
        """One row. Its block is kept, so rows that are near each other are read once."""
        number, place = divmod(row, ROWS_IN_A_BLOCK)
        if self._last[0] != number:
            self._last = number, self._blocks[number]["rows"]
        return self._last[1][place]

    @property
    def blocks(self) -> Iterable[Array]:
        """A few rows at a time. They too can be gone through again."""
        return _Blocks(self._blocks)

    def numbered_blocks(self) -> Iterator[tuple[slice, Array]]:
        """Each block, after the rows that it has."""
        for start, block in zip(range(0, len(self), ROWS_IN_A_BLOCK), self.blocks):
            yield slice(start, start + len(block)), block


class _Blocks:
    def __init__(self, kept: Iterable[Mapping[str, Array]]) -> None:
        self._kept = kept

    def __iter__(self) -> Iterator[Array]:
        return (arrays["rows"] for arrays in self._kept)
