"""From what the user names (files, folders or one table) to cases."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError, Mistakes
from ..findings import Finding
from ..io.folders import expanded
from ..io.names import stem
from ..io.tables import TABLE_SUFFIXES
from ..surface.selection import Selection
from .case_table import IsFinished, path_fault, read_cases, time_clashes
from .cases import Case, Structure, identified, named, require_subjects_of_visits
from .columns import respelt
from .joining import joined
from .layouts import ScanFiles, scans_in
from .options import CaseOptions
from .structures import structure_cases


@dataclass(frozen=True)
class Roster:
    """The cases that a run was asked for.

    Attributes:
        cases: Those of every structure.
        findings: What was passed over.
        folders: Those that were named, so that all their files are meant.
        selection: The object in those folders' files; None if structures choose it.
    """

    cases: list[Case]
    findings: list[Finding]
    folders: list[Path]
    selection: Selection | None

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

    def completed(self, handed_on: Sequence[Case], table: str | None) -> Roster:
        """With cases from earlier studies too, and with a second table's columns for all."""
        headings = dict.fromkeys(name for case in handed_on for name in case.covariates)
        cases = [
            replace(case, covariates=respelt(case.covariates, headings)) for case in self.cases
        ]
        cases += handed_on
        cases, findings = joined(cases, Path(table), len(self.cases)) if table else (cases, [])
        require_subjects_of_visits(cases)
        clashes = time_clashes({case.title: case for case in cases})
        if clashes:
            raise Mistakes(clashes)
        return replace(self, cases=cases, findings=[*self.findings, *findings])


def gather(
    inputs: Sequence[Path],
    selection: Selection,
    options: CaseOptions = CaseOptions(),
    output: Path | None = None,
    is_finished: IsFinished = lambda _: False,
) -> Roster:
    """The cases of one table, or of any files and folders. Only finished files may be missing."""
    inputs = [Path(os.path.abspath(path)) for path in expanded(inputs)]
    folders = [path for path in inputs if path.is_dir()]
    if any(path.suffix.lower() in TABLE_SUFFIXES for path in inputs):
        if len(inputs) > 1:
            raise InputError("give one table of cases, or else files and folders")
        cases, findings = read_cases(inputs[0], selection, is_finished)
    else:
        scans, findings = _scans(inputs, options, output, is_finished)
        findings += selection.among([scan.path for scan in scans])
        cases = [
            Case(
                scan.path,
                selection.suited_to(scan.path).resolved(scan.path),
                scan.id,
                covariates=scan.covariates,
            )
            for scan in scans
        ]
    if options.structures:
        cases, more = structure_cases(_with_subjects(cases), options.structures, selection)
        findings += more
    by_structure = defaultdict(list)
    for case in cases:
        by_structure[case.structure].append(case)
    cases = [case for members in by_structure.values() for case in named(identified(members))]
    return Roster(cases, findings, folders, None if options.structures else selection)


def _scans(
    inputs: Sequence[Path], options: CaseOptions, output: Path | None, is_finished: IsFinished
) -> tuple[list[ScanFiles], list[Finding]]:
    files = sorted({path for path in inputs if not path.is_dir()})
    faults = list(filter(None, (path_fault(path, is_finished) for path in files)))
    if faults or not inputs:
        raise Mistakes(faults or ["there are no inputs"])

    def is_expected(path: Path) -> bool:
        is_table = str(path) == options.table or path.name.endswith("dseg.tsv")
        return path == output or (path.is_dir() and path in inputs) or is_table

    scans = {path: ScanFiles(path) for path in files}
    findings = []
    for folder in filter(Path.is_dir, inputs):
        in_folder, passed_over = scans_in(folder, is_expected, masks=bool(options.structures))
        scans |= {scan.path: scan for scan in in_folder}
        findings += passed_over
    return list(scans.values()), findings


def _with_subjects(scans: Sequence[Case]) -> list[Case]:
    """Scans with IDs and subjects, since their sides are about to become rows of one person."""
    result = []
    for scan in identified(scans):
        from_name = ScanFiles.of_file(scan.path).covariates if scan.id == stem(scan.path) else {}
        covariates = from_name | scan.covariates
        is_assumed = "subject" not in covariates
        covariates = {"subject": scan.id} | covariates
        result.append(replace(scan, covariates=covariates, subject_is_assumed=is_assumed))
    return result
