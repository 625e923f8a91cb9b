"""Each person's left against their right."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import InputError, counted
from ..geometry.arrays import Array, Scalars
from ..grouping import grouped
from ..io.spool import Stack
from ..io.tables import is_missing
from ..measures import asymmetry_name
from ..roster.cases import Case
from ..roster.cells import comparable
from ..stats.fields import Field
from .sample import Sample


def asymmetry_index(left: Array, right: Array) -> Array:
    """Left less right, in percent of their mean. Two zeros are symmetric."""
    return 200 * (left - right) / np.where(left + right == 0, 1, left + right)


@dataclass(frozen=True, eq=False)
class Pairs(Sample):
    """A sample with a row for both sides of each scan. Its `results` are the left ones.

    A map is left less right in mm, and a measure or a profile is an `asymmetry_index`.
    """

    rights: Sample
    is_paired = True

    @cached_property
    def _lefts(self) -> Sample:
        return Sample.of(self.study, self.results)

    @property
    def included(self) -> Sample:
        """The pairs in which both sides count."""
        reasons = [
            next((f"{each.case.id} is left out" for each in pair if each.why_left_out), "")
            for pair in zip(self.results, self.rights.results)
        ]
        pairs = self.without(reasons)
        both = (*self.results, *self.rights.results)
        own = {each.case.id: each.why_left_out for each in both if each.why_left_out}
        return replace(pairs, left_out=pairs.left_out | own)

    def without(self, reasons: Sequence[str]) -> Sample:
        """The sample without both sides of each pair that has a reason beside it."""
        pairs = super().without(reasons)
        rights = self.rights.without(reasons)
        assert isinstance(pairs, Pairs)
        return replace(pairs, rights=rights, left_out=rights.left_out | pairs.left_out)

    def compared(self, values: Array) -> Array:
        """Each pair's index, from values for all of the study's `data`."""
        return asymmetry_index(self.rows_of(values), self.rights.rows_of(values))

    def own_measures(self, row: int) -> dict[str, float]:
        """The index of each measure that both sides have."""
        left, right = self.results[row].measures, self.rights.results[row].measures
        return {
            asymmetry_name(name): float(
                asymmetry_index(np.array(left[name]), np.array(right[name]))
            )
            for name in left
            if name in right
        }

    def measure_name(self, name: str) -> str:
        """That of a measure's index."""
        return asymmetry_name(name)

    def title(self, name: str) -> str:
        """A map's name for people."""
        return f"{name} asymmetry"

    def map(self, name: str) -> Field:
        """Left less right, at the vertices of the mean's boundary."""
        left = self._lefts.map(name)
        return left.with_weights(left.weights - self.rights.map(name).weights)

    def features(self) -> Iterator[Scalars]:
        """Left less right."""
        return map(np.subtract, Stack(self._lefts.features()), self.rights.features())

    @cached_property
    def _both_cells(self) -> dict[str, list[tuple[str, str]]]:
        blank = [""] * len(self.results)
        left, right = self._lefts.cells, self.rights.cells
        return {
            name: list(zip(left.get(name, blank), right.get(name, blank))) for name in left | right
        }

    @cached_property
    def cells(self) -> dict[str, list[str]]:
        """Those of either side. A measure is the mean of the two."""
        cells = {
            name: [right if is_missing(left) else left for left, right in pairs]
            for name, pairs in self._both_cells.items()
        }
        for name in self.study.data.measures.keys() & cells.keys():
            pairs = self._both_cells[name]
            cells[name] = [
                repr(np.mean([float(cell or "nan") for cell in pair]).item()) for pair in pairs
            ]
        return cells

    def column_named(self, written: str) -> str:
        """Our name for a column, in which each pair must have one value."""
        name = super().column_named(written)
        if name not in (*self.study.data.measures, "id"):
            for case_id, pair in zip(self.ids, self._both_cells[name]):
                if len({comparable(name, cell) for cell in pair if not is_missing(cell)}) > 1:
                    raise InputError(
                        f"{written} is {pair[0]!r} for {case_id} and {pair[1]!r} for its other "
                        "side, and asymmetry needs one value for both"
                    )
        return name


def paired(sample: Sample) -> Pairs:
    """The scans that have both sides."""
    cases = [result.case for result in sample.results]
    partners = partner_rows(cases)
    if not partners:
        sides = [sum(case.side == side for case in cases) for side in ("left", "right")]
        raise InputError(
            f"asymmetry needs both sides of a scan, and none of {counted(sides[0], 'left case')} "
            f"and {counted(sides[1], 'right case')} could be paired; the study's table needs side "
            "and subject columns, and a time or a session where a subject has several scans",
            "asymmetry",
        )
    reasons = ["it has no other side"] * len(cases)
    for row in (*partners, *partners.values()):
        reasons[row] = ""
    left_out = {case.id: reason for case, reason in zip(cases, reasons) if reason}
    lefts, rights = (sample.only(list(rows)) for rows in (partners, partners.values()))
    return Pairs(
        sample.study,
        lefts.results,
        lefts.cluster_numbers,
        sample.left_out | left_out,
        sample.findings,
        sample.missing,
        rights,
    )


def partner_rows(cases: Sequence[Case]) -> dict[int, int]:
    """For each left case, the row of the right one of the same person and the same scan.

    Where a visit has several scans, its sides are paired by their file or else by their IDs.
    """
    partners: dict[int, int] = {}
    for waiting in grouped(range(len(cases)), lambda row: _visit(cases[row])).values():
        for likeness in ("person", "path", "scan_name"):
            keys = {row: getattr(cases[row], likeness) for row in waiting}
            for rows in grouped(waiting, keys.__getitem__).values():
                rows.sort(key=lambda row: cases[row].side)
                if [cases[row].side for row in rows] == ["left", "right"]:
                    partners[rows[0]] = rows[1]
                    waiting = [row for row in waiting if row not in rows]
    return dict(sorted(partners.items()))


def _visit(case: Case) -> tuple[object, ...]:
    return case.person, case.time, comparable("session", case.cell("session"))
