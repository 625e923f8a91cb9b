"""A finished study, in memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError, counted
from ...findings import VERDICTS, Finding, Verdict
from ...geometry.arrays import Affine, Points
from ...io.storage import digest
from ...roster.cases import Case, Structure
from ...roster.decisions import Decisions
from ...sides import Side
from ...version import __version__
from ..options import StudyOptions
from ..representations import representation_of
from ..seam.anatomy import Anatomy
from ..seam.fit import Fit, Shape
from ..seam.protocols import Representation, Rows
from ..seam.template import Template
from .data import StudyData
from .modes import LEAST_CASES, SHOWN_MODES, Modes


@dataclass(frozen=True, eq=False)
class CaseResult:
    """One case of a study.

    Attributes:
        case: Its ID, path, side, group and covariates.
        fit: Its shape and picture; None if there was an `error`.
        key: The fit's name in the study's cache.
        content: The digest of the file that was fitted, if it is known.
        error: Why it could not be fitted at all.
        matrix: The 4 x 4 matrix from native LPS to the aligned space; None if it failed.
        distance_to_mean_mm: The mean distance of its aligned points from the mean's.
        outlier: Whether that distance is far beyond the cohort's usual one.
        release: The release of SkeletalLearning that fitted it.
    """

    case: Case
    fit: Fit | None = None
    key: str = ""
    content: str = ""
    error: InputError | None = None
    matrix: Affine | None = None
    distance_to_mean_mm: float | None = None
    outlier: bool = False
    release: str = __version__

    @property
    def verdict(self) -> Verdict:
        return self.fit.quality.verdict if self.fit else "failed"

    @property
    def reason(self) -> str:
        """Why it has its verdict, in plain words."""
        if self.fit:
            return self.fit.quality.reason
        return self.error.message if self.error else ""

    def notes_of(self, topic: str) -> list[str]:
        """What was changed in its "input", or inferred about it as a "case" of the study."""
        findings = self.fit.quality.findings if self.fit else ()
        return [
            finding.message
            for finding in findings
            if finding.topic == topic and finding.code != "case.shared_sheet"
            if topic == "input" or finding.severity == "note"
        ]

    @property
    def notes(self) -> list[str]:
        """Those of both topics."""
        return [*self.notes_of("input"), *self.notes_of("case")]

    @property
    def finished(self) -> bool:
        return self.verdict != "failed"

    @property
    def mirrored(self) -> bool:
        return self.fit is not None and self.fit.mirrored

    @property
    def series(self) -> tuple[object, ...]:
        """What this case shares with the other scans of its object that are mirrored alike."""
        return *self.case.series, self.mirrored

    @property
    def included(self) -> bool:
        """Whether it counts in the mean and in the statistics."""
        return self.finished and not self.why_left_out

    @property
    def why_left_out(self) -> str:
        """Why it does not count in the statistics; empty if it does."""
        if self.case.exclude:
            return f"excluded: {self.case.exclude}"
        if self.fit is None or not self.finished:
            return f"failed: {self.reason}"
        return "; ".join(finding.message for finding in self.fit.doubts)

    @property
    def native(self) -> Shape | None:
        """The shape on its input, an `SRep` or a `FittedSurface`, unless the case failed."""
        return self.fit.native if self.fit and self.finished else None

    @property
    def aligned(self) -> Shape | None:
        """The shape in the mean's space, where index i is the same place in every case."""
        native = self.native
        return None if native is None or self.matrix is None else native.transformed(self.matrix)

    @property
    def figures(self) -> Mapping[str, Any]:
        """The figures of the fit's quality; none if there is no fit."""
        return self.fit.quality.figures() if self.fit else {}

    @property
    def measures(self) -> dict[str, float]:
        """The native shape's whole-shape measures; none if it failed."""
        return self.fit.measures if self.fit and self.finished else {}


@dataclass(frozen=True, eq=False)
class Study:
    """The results in a study's folder.

    Attributes:
        folder: Where it is.
        settings: The options that it was made with.
        results: Its cases, in the order of their IDs.
        mean: The Procrustes mean's points; None if every case failed.
        template: What the cases were refitted from.
        provenance: The versions and the weights that a methods section names.
        findings: What the run noticed about its inputs as a whole.
        format_version: That of the folder, if it was read from one.
        target: What the cases were aligned to. In a large study it may be an earlier mean.
        why_chosen: Why it has its representation, unless the user asked for that.
    """

    folder: Path
    settings: StudyOptions
    results: list[CaseResult]
    mean: Points | None
    template: Template | None
    provenance: dict[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    format_version: int | None = None
    target: Points | None = None
    why_chosen: str = ""

    def __repr__(self) -> str:
        return f"<Study of {len(self.results)} cases: {self.summary()}>"

    @cached_property
    def representation(self) -> Representation:
        return representation_of(self.settings, self.template)

    @cached_property
    def by_name(self) -> dict[str, CaseResult]:
        """The results, by the names of their files."""
        return {result.case.name: result for result in self.results}

    @property
    def weights(self) -> str:
        """The start of the digest of the weights that it was fitted with."""
        return self.provenance["weights"].rpartition(" ")[2]

    @property
    def fits_digest(self) -> str:
        """A name for exactly these fits, with these cases included."""
        return digest([(result.case.id, result.key) for result in self.included])

    @property
    def has_visits(self) -> bool:
        """Whether any subject's scans were fitted together."""
        return any(result.fit and result.fit.shares_a_sheet for result in self.results)

    @property
    def structure(self) -> Structure:
        return self.results[0].case.structure

    @property
    def side(self) -> Side:
        """The mean's side of the body, if it is known. The other side's cases are mirrored."""
        return self.template.side if self.template and not self.template.sides_are_alike else ""

    @property
    def anatomy(self) -> Anatomy:
        template = self.template
        return Anatomy(
            template.from_scanner if template and template.has_directions else None, self.side
        )

    @property
    def mean_shape(self) -> Shape | None:
        """The Procrustes mean, such as an `SRep`; None if every case failed."""
        return None if self.mean is None else self.data.mean

    @cached_property
    def data(self) -> StudyData:
        """The included cases as arrays."""
        if self.mean is None:
            raise InputError("the study has no fitted case")
        cases = {
            result.case.id: (result.fit, result.matrix)
            for result in self.results
            if result.included and result.fit and result.matrix is not None
        }
        return StudyData(self.representation, self.mean, cases)

    @cached_property
    def included(self) -> list[CaseResult]:
        """The cases that count in the mean and in the statistics."""
        return [result for result in self.results if result.included]

    @property
    def shown_modes(self) -> range:
        """The numbers of the modes that have shapes and pictures."""
        cases = len(self.included)
        return SHOWN_MODES[: cases - 1 if cases >= LEAST_CASES else 0]

    def lists(self) -> tuple[dict[str, Rows], list[str]]:
        """Its lists of cases for other programs, by their names, and why any is not written."""
        if self.mean is None:
            return {}, []
        return self.representation.lists(self.folder, [result.case for result in self.included])

    @cached_property
    def modes(self) -> Modes:
        """The included cases' modes of variation."""
        return Modes(self.data)

    def awaiting(self, decisions: Decisions) -> list[CaseResult]:
        """The cases whose decisions would change the study, if it were run again."""
        return [
            result
            for result in self.results
            if decisions.would_change(result.case, result.content, result.included)
        ]

    def count(self, verdict: Verdict) -> int:
        """The cases with this verdict."""
        return sum(result.verdict == verdict for result in self.results)

    def summary(self) -> str:
        """The counts of the verdicts, in words."""
        return ", ".join(f"{self.count(verdict)} {verdict}" for verdict in VERDICTS)

    def choice(self) -> str:
        """Which representation it has and why, if that was chosen for the user."""
        plural = self.representation.plural
        return self.why_chosen and f"the study uses {plural}, since {self.why_chosen}"

    def worst_first(self) -> list[CaseResult]:
        """By verdict, then outliers in shape, then the largest boundary error."""

        def badness(result: CaseResult) -> tuple[int, bool, float]:
            error = result.figures.get("max_distance_mm", np.inf)
            return VERDICTS.index(result.verdict), result.outlier, error

        return sorted(self.results, key=badness, reverse=True)


class Studies(dict[str, Study]):
    """A study for each structure, by its name, under one folder."""

    def __init__(
        self, folder: Path, studies: Mapping[str, Study], findings: Sequence[Finding] = ()
    ) -> None:
        super().__init__(studies)
        self.folder = folder
        self.findings = tuple(findings)

    def __repr__(self) -> str:
        return f"<Studies of {', '.join(self)}: {self.summary()}>"

    def count(self, verdict: Verdict) -> int:
        """The cases with this verdict, over all structures."""
        return sum(study.count(verdict) for study in self.values())

    def summary(self) -> str:
        """The counts of the verdicts, in words."""
        return ", ".join(f"{self.count(verdict)} {verdict}" for verdict in VERDICTS)


def each_study(whole: Study | Studies) -> list[Study]:
    """The one study of a run, or that of each of its structures."""
    return [whole] if isinstance(whole, Study) else list(whole.values())


def releases_of(results: Sequence[CaseResult]) -> str:
    """Those that fitted these cases, such as "0.2.1 for 30 cases and 0.2.2 for 1 case"."""
    counts = sorted(Counter(result.release for result in results).items())
    if len(counts) < 2:
        return counts[0][0] if counts else __version__
    return " and ".join(f"{release} for {counted(count, 'case')}" for release, count in counts)


def release_findings(results: Sequence[CaseResult]) -> list[Finding]:
    """A warning, if these cases were not all fitted by one release."""
    message = (
        f"the fits are those of release {releases_of(results)}, which differ a little; adjust for "
        "the column release in statistics, or fit all the cases again without a reference"
    )
    is_mixed = len({result.release for result in results}) > 1
    return [Finding("run.release", "check", message)] if is_mixed else []
