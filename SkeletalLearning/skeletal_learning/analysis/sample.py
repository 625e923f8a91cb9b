"""The cases that an analysis uses."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import ClassVar

import numpy as np

from ..errors import InputError, listed
from ..findings import Finding
from ..geometry.arrays import Array, Indices, Scalars
from ..grouping import group_numbers
from ..io.tables import heading_key, is_missing
from ..roster.cases import require_subjects_of_visits
from ..roster.cells import without_codes
from ..roster.columns import HEADINGS
from ..roster.decisions import Decisions
from ..roster.joining import joined
from ..roster.options import TableOptions
from ..stats.clusters import Clusters
from ..stats.fields import Field
from ..study.finished.model import CaseResult, Studies, Study, each_study, release_findings
from ..study.folder.upgrade import with_visits_aligned
from .families import cluster_keys


@dataclass(frozen=True, eq=False)
class Sample:
    """Some of a study's cases.

    Attributes:
        study: Where they are from.
        results: The cases, with the columns of any further table.
        cluster_numbers: Each one's family or else subject, numbered alike in every structure.
        left_out: Why each of the study's other cases is not used, by its ID.
        findings: What was noticed about the further table.
        missing: What the user has declared of codes for missing values.
    """

    study: Study
    results: list[CaseResult]
    cluster_numbers: Indices
    left_out: dict[str, str]
    findings: tuple[Finding, ...]
    missing: tuple[str, ...]
    is_paired: ClassVar[bool] = False

    @staticmethod
    def of(study: Study, results: list[CaseResult]) -> Sample:
        """These cases, each taken for another person."""
        return Sample(study, results, np.arange(len(results)), {}, (), ())

    @property
    def ids(self) -> list[str]:
        return [result.case.id for result in self.results]

    @property
    def included(self) -> Sample:
        """The sample without the cases that the study, or the further table, leaves out."""
        return self.without([result.why_left_out for result in self.results])

    @cached_property
    def subjects(self) -> Clusters:
        """Which rows belong to one person."""
        return Clusters(_numbered(result.case.person for result in self.results))

    @cached_property
    def series(self) -> Clusters:
        """Which rows are scans of one object."""
        return Clusters(_numbered(result.series for result in self.results))

    @cached_property
    def sides(self) -> Clusters:
        """Which rows are of one side of the body, by the table or else by their shapes."""
        return Clusters(_numbered(result.case.side or result.mirrored for result in self.results))

    @cached_property
    def clusters(self) -> Clusters:
        """The families or the subjects, which are independent, and all that they hold."""
        return Clusters(self.cluster_numbers, (self.subjects.of_row, self.series.of_row))

    @property
    def has_series(self) -> bool:
        return self.series.repeat

    @property
    def has_families(self) -> bool:
        return len(self.clusters) < len(self.subjects)

    @property
    def cluster_names(self) -> tuple[str, str]:
        """What one cluster is called, and several."""
        return ("family", "families") if self.has_families else ("subject", "subjects")

    @property
    def cluster_hint(self) -> str:
        """Why there may be fewer clusters than the user thinks, to end a message."""
        if self.has_families:
            return "; if the family column does not say who is related, give it another name"
        if self.subjects.repeat and not any(result.case.subject for result in self.results):
            return "; without a subject column, the cases of one file count as one"
        return ""

    @cached_property
    def scan_times(self) -> Scalars:
        """Each case's time. If any has none, each series is numbered in the order of its IDs."""
        times = [result.case.time for result in self.results]
        if None not in times:
            return np.array(times, dtype=float)
        numbers = np.empty(len(times))
        for rows in self.series.blocks():
            numbers[rows] = np.arange(rows.shape[1])
        return numbers

    @cached_property
    def first_scans(self) -> Indices:
        """For each row, that of the earliest scan of its series."""
        in_time = np.argsort(self.scan_times, kind="stable")
        return in_time[Clusters(self.series.of_row[in_time]).first_rows][self.series.ranks]

    def since_first_scan(self, values: Scalars) -> Scalars:
        """The values less those of each series' first scan."""
        return values - values[self.first_scans]

    @cached_property
    def _rows(self) -> Indices:
        return np.array([self.study.data.rows[case_id] for case_id in self.ids])

    def rows_of(self, values: Array) -> Array:
        """These cases' rows of an array of the study's `data`."""
        is_all = np.array_equal(self._rows, np.arange(len(values)))
        return values if is_all else values[self._rows]

    def compared(self, values: Array) -> Array:
        """What is analysed of a positive quantity that the study's `data` has for each case."""
        return self.rows_of(values)

    def measure_name(self, name: str) -> str:
        """The name of that, for a measure with this one."""
        return name

    def title(self, name: str) -> str:
        """A map's name for people."""
        return name

    def named(self, measures: Mapping[str, Array]) -> dict[str, Array]:
        """What is analysed of several such quantities."""
        return {self.measure_name(name): self.compared(own) for name, own in measures.items()}

    @cached_property
    def measures(self) -> dict[str, Scalars]:
        """Each whole-shape measure, (rows,)."""
        return self.named(self.study.data.measures)

    def own_measures(self, row: int) -> dict[str, float]:
        """All of one row's measures, whether or not the study's other cases have them."""
        return self.results[row].measures

    @property
    def size_measure(self) -> str:
        """Which of them is the volume or, for open surfaces, the area."""
        return self.measure_name(self.study.data.size_measure)

    @property
    def size_title(self) -> str:
        """Its name in a sentence."""
        return self.title(self.study.data.size_measure.partition("_")[0])

    def map(self, name: str) -> Field:
        """The "displacement" or the "thickness", at the vertices of the mean's boundary."""
        data = self.study.data
        whole = (data.boundary_thickness if name == "thickness" else data.displacement).field
        return whole.with_weights(self.rows_of(whole.weights))

    def features(self) -> Iterator[Scalars]:
        """Each row's shape as a Euclidean vector, about the study's mean."""
        data = self.study.data
        encode = data.representation.features(data.mean_points[None]).encode
        return (encode(data.shapes[row][None])[0] for row in self._rows)

    @cached_property
    def cells(self) -> dict[str, list[str]]:
        """The text of every column that is not wholly blank."""
        rows = [
            {
                **{name: repr(value) for name, value in result.measures.items()},
                "release": result.release,
                **result.case.columns,
                "id": result.case.id,
            }
            for result in self.results
        ]
        names = dict.fromkeys(name for row in rows for name, cell in row.items() if cell)
        return {name: [row.get(name, "") for row in rows] for name in names}

    def _column(self, written: str) -> str | None:
        if written in self.cells:
            return written
        key = heading_key(written)
        return next(
            (name for name in self.cells if key in HEADINGS.get(name, [heading_key(name)])), None
        )

    def column_named(self, written: str) -> str:
        """Our name for a column, which the user may write as their own table does."""
        name = self._column(written)
        if name is None:
            columns = listed(list(self.cells), 60)
            raise InputError(f"there is no column {written!r}; the columns are {columns}")
        return name

    def has_value(self, written: str) -> bool:
        """Whether any case has one in this column."""
        name = self._column(written)
        return name is not None and not all(map(is_missing, self.cells[name]))

    def without(self, reasons: Sequence[str]) -> Sample:
        """The sample without each case that has a reason beside it."""
        kept = [row for row, reason in enumerate(reasons) if not reason]
        if not kept:
            raise InputError(f"every case is left out; the first because {reasons[0]}")
        dropped = {case_id: reason for case_id, reason in zip(self.ids, reasons) if reason}
        return replace(self.only(kept), left_out=self.left_out | dropped)

    def only(self, rows: Sequence[int]) -> Sample:
        """These rows, in this order. Nothing is said of the others."""
        results = [self.results[row] for row in rows]
        return replace(self, results=results, cluster_numbers=self.cluster_numbers[rows])

    def complete_in(self, columns: Iterable[str]) -> Sample:
        """The sample without the cases that lack a value in any of these columns."""
        cells = {name: self.cells[self.column_named(name)] for name in sorted(columns)}
        lacking = (
            [name for name in cells if is_missing(cells[name][row])]
            for row in range(len(self.results))
        )
        return self.without(
            [f"it has no value for {', '.join(names)}" if names else "" for names in lacking]
        )


def samples(whole: Study | Studies, options: TableOptions) -> list[Sample]:
    """Each structure's cases."""
    studies = list(map(with_visits_aligned, each_study(whole)))
    for study in studies:
        waiting = [result.case.id for result in study.awaiting(Decisions(study.folder))]
        if waiting:
            decided = f"the review's decisions on {listed(waiting, 5)} are not in the results yet"
            raise InputError(f"{decided}; run the study again")
    cases = [result.case for study in studies for result in study.results]
    cases, account, findings = joined(cases, options)
    cases = without_codes(cases, options.missing)
    findings = [Finding("run.table", "note", account), *findings] if account else findings
    require_subjects_of_visits(cases)
    numbered = iter(zip(cases, _numbered(cluster_keys(cases))))
    each_structures = []
    for study in studies:
        own_cases, numbers = zip(*islice(numbered, len(study.results)))
        results = [replace(result, case=case) for result, case in zip(study.results, own_cases)]
        noticed = *findings, *_excluded_too_late(study, results), *release_findings(study.included)
        each_structures.append(
            Sample(study, results, np.array(numbers), {}, noticed, options.missing)
        )
    return each_structures


def _excluded_too_late(study: Study, described: Sequence[CaseResult]) -> list[Finding]:
    """An excluded visit that has shaped the fits of its subject's other visits."""
    sharing = [result for result in described if result.fit and result.fit.shares_a_sheet]
    staying = {result.series for result in sharing if result.included}
    dropped = {
        result.case.id for result in sharing if result.series in staying and result.case.exclude
    }
    ids = [result.case.id for result in study.included if result.case.id in dropped]
    message = (
        f"{listed(ids, 5)} had a part in the fits of visits that are not excluded; to undo that, "
        "run the study again with the exclusion in its own table"
    )
    return [Finding("run.table", "check", message)] if ids else []


def _numbered(keys: Iterable[Hashable]) -> Indices:
    return np.array(group_numbers(keys))
