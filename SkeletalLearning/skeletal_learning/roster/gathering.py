"""From what the user names (files, folders or one table) to cases."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError, Mistakes
from ..findings import Finding
from ..grouping import grouped
from ..io.folders import expanded
from ..io.tables import TABLE_SUFFIXES
from ..surface.selection import Selection
from . import checks, showing
from .bids import in_one_space, with_entities
from .case_table import IsFinished, read_cases, time_clashes
from .cases import Case, Structure, identified, named, require_subjects_of_visits
from .cells import without_codes
from .columns import respelt
from .contents import Contents
from .joining import joined
from .options import CaseOptions, TableOptions
from .patterns import Pattern, has_fields
from .scans import scan_cases
from .structures import structure_cases


@dataclass(frozen=True)
class Roster:
    """The cases that a run was asked for.

    Attributes:
        cases: Those of every structure.
        findings: What was passed over, or is doubtful.
        folders: Those that were named, so that all their files are meant.
        selection: The object in those folders' files; None if structures choose it.
        origins: Sentences that say how the paths and the tables were read.
    """

    cases: list[Case]
    findings: list[Finding]
    folders: list[Path]
    selection: Selection | None
    origins: list[str]

    def summary(self) -> str:
        """How many scans, people, visits, sides and structures it has, and how it knows."""
        return "; ".join([*showing.sentences(self.cases), *self.origins])

    def rows(self) -> list[list[str]]:
        """The whole of it, as a table that a study can be run from. The header is first."""
        return showing.table_rows(self.cases)

    @property
    def structures(self) -> list[Structure]:
        return list(dict.fromkeys(case.structure for case in self.cases))

    def of(self, structure: Structure) -> list[Case]:
        """One structure's cases."""
        return [case for case in self.cases if case.structure == structure]

    def has_lost(self, case: Case) -> bool:
        """Whether it would have an earlier case again, but that its file has left its folder."""
        chosen = self.selection
        is_meant = bool(set(case.path.parents) & set(self.folders)) and not case.path.exists()
        return is_meant and (
            not chosen or chosen.suited_to(case.path).means_the_same(case.selection)
        )

    def completed(
        self, handed_on: Sequence[Case], options: TableOptions, contents: Contents
    ) -> Roster:
        """With cases from earlier studies too, and with a second table's columns for all."""
        headings = dict.fromkeys(name for case in handed_on for name in case.covariates)
        cases = [
            replace(case, covariates=respelt(case.covariates, headings)) for case in self.cases
        ]
        cases += handed_on
        cases, account, findings = joined(cases, options, len(self.cases))
        cases = without_codes(cases, options.missing)
        require_subjects_of_visits(cases)
        checks.require_all_sides(cases[: len(self.cases)])
        clashes = time_clashes({case.title: case for case in cases})
        if clashes:
            raise Mistakes(clashes)
        findings += checks.suspected_codes(cases, options.missing)
        findings += checks.lookalikes(cases, contents) + checks.unnamed_visits(cases)
        origins = [*self.origins, *filter(None, [account])]
        return replace(self, cases=cases, findings=[*self.findings, *findings], origins=origins)


def gather(
    inputs: Sequence[Path],
    selection: Selection,
    options: CaseOptions = CaseOptions(),
    output: Path | None = None,
    is_finished: IsFinished = lambda _: False,
) -> Roster:
    """The cases of one table, or of files, folders and patterns. Finished files may be missing."""
    patterns = [
        Pattern(Path(os.path.abspath(path)).as_posix()) for path in inputs if has_fields(path)
    ]
    plain = expanded(path for path in inputs if not has_fields(path))
    paths = [Path(os.path.abspath(path)) for path in plain]
    is_a_table = any(path.suffix.lower() in TABLE_SUFFIXES for path in paths)
    origins: list[str] = []
    if is_a_table:
        if len(paths) + len(patterns) > 1:
            raise InputError("give one table of cases, or else files and folders")
        cases, findings = read_cases(paths[0], selection, is_finished)
    else:
        cases, findings, origins = scan_cases(
            paths, patterns, selection, options, output, is_finished
        )
    cases, warped = in_one_space(cases, may_choose=not is_a_table)
    findings += warped
    cases = with_entities(cases)
    origins += _from_paths(cases)
    if options.structures:
        cases = list(map(_with_a_subject, identified(cases)))
        cases, more = structure_cases(cases, options.structures, selection)
        findings += more
    else:  # the name of a subject's folder stands in for a subject that nothing names
        cases = [_with_a_subject(case) if case.subject_is_assumed else case for case in cases]
    by_structure = grouped(cases, lambda case: case.structure)
    cases = [case for members in by_structure.values() for case in named(identified(members))]
    folders = list(filter(Path.is_dir, paths))
    return Roster(cases, findings, folders, None if options.structures else selection, origins)


def _from_paths(cases: Sequence[Case]) -> list[str]:
    suggested = {name for case in cases for name in case.suggested}
    columns = [name for name in ("subject", "session", "side", "time") if name in suggested]
    return [f"the paths give each {' and '.join(columns)}"] if columns else []


def _with_a_subject(scan: Case) -> Case:
    """A scan that nothing gives a subject is its own."""
    if scan.subject:
        return replace(scan, subject_is_assumed=False)
    covariates = scan.covariates | {"subject": scan.id}
    return replace(scan, covariates=covariates, subject_is_assumed=True)
