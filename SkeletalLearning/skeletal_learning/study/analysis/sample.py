"""The cases that an analysis uses."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...errors import InputError, listed
from ...findings import Finding
from ...geometry.arrays import Array, Indices
from ...io.tables import heading_key, is_missing
from ...stats.fields import Field
from ...stats.subjects import Subjects
from ..columns import HEADINGS
from ..decisions import Decisions
from ..joining import joined
from ..model import CaseResult, Studies, Study, by_structure

MAPS = ("displacement", "thickness")


@dataclass(frozen=True, eq=False)
class Sample:
    """Some of a study's cases.

    Attributes:
        study: Where they are from.
        results: The cases, with the columns of any further table.
        subject_numbers: Each one's subject, numbered alike in every structure.
        left_out: Why each of the study's other cases is not used, by its ID.
        findings: What was noticed about the further table.
    """

    study: Study
    results: list[CaseResult]
    subject_numbers: Indices
    left_out: dict[str, str]
    findings: tuple[Finding, ...] = ()

    @property
    def ids(self) -> list[str]:
        """The cases'."""
        return [result.case.id for result in self.results]

    @property
    def included(self) -> Sample:
        """Less the cases that the study, or the further table, leaves out."""
        return self.without([result.why_left_out for result in self.results])

    @cached_property
    def subjects(self) -> Subjects:
        """Whose the rows are."""
        return Subjects(self.subject_numbers, _numbered(result.series for result in self.results))

    def rows_of(self, values: Array) -> Array:
        """These cases' rows of an array of the study's `data`."""
        ids = self.study.data.ids
        return values if len(ids) == len(self.results) else values[np.isin(ids, self.ids)]

    def field(self, name: str) -> Field:
        """One of `MAPS` at the vertices of the mean's boundary, or a measure at one point."""
        data = self.study.data
        if name in data.measures:
            return Field(self.rows_of(data.measures[name][:, None]))
        whole = (data.boundary_thickness if name == "thickness" else data.displacement).field
        return whole.with_weights(self.rows_of(whole.weights))

    @cached_property
    def cells(self) -> dict[str, list[str]]:
        """The text of every column that is not wholly blank."""
        rows = [
            {
                **{name: repr(value) for name, value in result.measures.items()},
                **result.case.covariates,
                "id": result.case.id,
                "side": result.case.side,
                "group": result.case.group,
            }
            for result in self.results
        ]
        names = dict.fromkeys(name for row in rows for name, cell in row.items() if cell)
        return {name: [row.get(name, "") for row in rows] for name in names}

    def column_named(self, written: str) -> str:
        """Our name for a column, which the user may write as their own table does."""
        if written in self.cells:
            return written
        key = heading_key(written)
        for name in self.cells:
            if key in HEADINGS.get(name, [heading_key(name)]):
                return name
        raise InputError(
            f"there is no column {written!r}; the columns are {listed(list(self.cells), 60)}"
        )

    def without(self, reasons: Sequence[str]) -> Sample:
        """Less each case that has a reason beside it."""
        kept = [row for row, reason in enumerate(reasons) if not reason]
        if not kept:
            raise InputError(f"every case is left out; the first because {reasons[0]}")
        dropped = {case_id: reason for case_id, reason in zip(self.ids, reasons) if reason}
        return replace(
            self,
            results=[self.results[row] for row in kept],
            subject_numbers=self.subject_numbers[kept],
            left_out=self.left_out | dropped,
        )

    def complete_in(self, columns: Iterable[str]) -> Sample:
        """Less the cases that lack a value in any of these."""
        cells = {name: self.cells[self.column_named(name)] for name in sorted(columns)}
        lacking = (
            [name for name in cells if is_missing(cells[name][row])]
            for row in range(len(self.results))
        )
        return self.without(
            [f"it has no value for {', '.join(names)}" if names else "" for names in lacking]
        )


def samples(whole: Study | Studies, table: str | None) -> dict[str, Sample]:
    """Each structure's cases. Those of one file count as one subject, if none is named."""
    studies = by_structure(whole)
    for study in studies.values():
        waiting = [
            result.case.id for result in filter(Decisions(study.folder).would_change, study.results)
        ]
        if waiting:
            decided = f"the review's decisions on {listed(waiting, 5)} are not in the results yet"
            raise InputError(f"{decided}; run the study again")
    results = [(name, result) for name, study in studies.items() for result in study.results]
    cases = [result.case for _, result in results]
    cases, findings = joined(cases, Path(table)) if table else (cases, [])
    subject_numbers = _numbered(case.subject or case.path for case in cases)
    found = {}
    for name, study in studies.items():
        rows = [row for row, (structure, _) in enumerate(results) if structure == name]
        described = [replace(results[row][1], case=cases[row]) for row in rows]
        found[name] = Sample(study, described, subject_numbers[rows], {}, tuple(findings))
    return found


def _numbered(keys: Iterable[Hashable]) -> Indices:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
