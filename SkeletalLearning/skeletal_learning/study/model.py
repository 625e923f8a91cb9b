"""A finished study, in memory and as its `study.json`."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array
from ..io.storage import PathLike, report_header, require_version, write_json
from ..srep.grid import Grid
from ..srep.model import SRep
from ..srep.quality import FAILED, VERDICTS
from ..surface.selection import Selection
from .cache import Fit, Store
from .cases import Case
from .options import Settings

FORMAT_VERSION = 1
MANIFEST = "study.json"


@dataclass(frozen=True, eq=False)
class CaseResult:
    """One case of a study.

    Attributes:
        case: Its ID, path, side, group and covariates.
        fit: Its s-rep and picture; None if there was an `error`.
        key: The fit's name in the study's store.
        error: Why it could not be fitted at all.
        matrix: The 4 x 4 matrix from native LPS to the aligned space; None if it failed.
        distance_to_mean_mm: The mean distance of its aligned control_points from the mean's.
        outlier: Whether that distance is far beyond the cohort's usual one.
    """

    case: Case
    fit: Fit | None = None
    key: str = ""
    error: str = ""
    matrix: Array | None = None
    distance_to_mean_mm: float | None = None
    outlier: bool = False

    @property
    def verdict(self) -> str:
        """One of "good", "check" and "failed"."""
        return self.fit.quality.verdict if self.fit else FAILED

    @property
    def reason(self) -> str:
        """The verdict's cause."""
        return self.fit.quality.reason if self.fit else self.error

    @property
    def mirrored(self) -> bool:
        """Whether `matrix` mirrors."""
        return self.fit is not None and self.fit.mirrored

    @property
    def included(self) -> bool:
        """Whether it counts in the mean and is listed for the statistics."""
        return self.fit is not None and self.verdict != FAILED and not self.fit.left_out

    @property
    def native(self) -> SRep | None:
        """The s-rep on its input, unless the case failed. It is a new object, so that its meshes are not kept in memory."""
        return replace(self.fit.srep) if self.fit and self.verdict != FAILED else None

    @property
    def aligned(self) -> SRep | None:
        """The s-rep in the mean's space, where index i is the same place in every case."""
        native = self.native
        return None if native is None or self.matrix is None else native.transformed(self.matrix)


@dataclass(frozen=True, eq=False)
class Study:
    """The results in a study's folder. `template` is what the cases were refitted from, and `side` is its side."""

    folder: Path
    settings: Settings
    results: list[CaseResult]
    mean: Array | None
    template: Array | None
    side: str = ""
    provenance: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Study of {len(self.results)} cases: {self.summary()}>"

    @property
    def grid(self) -> Grid:
        """Every s-rep's."""
        return Grid(self.settings.lines, self.settings.steps)

    @property
    def mean_srep(self) -> SRep | None:
        """The Procrustes mean; None if every case failed."""
        return None if self.mean is None else SRep(*self.grid.spoke_tables(self.mean), "LPS")

    def count(self, verdict: str) -> int:
        """The cases with this verdict."""
        return sum(result.verdict == verdict for result in self.results)

    def summary(self) -> str:
        """The counts of the verdicts, in words."""
        return ", ".join(f"{self.count(verdict)} {verdict}" for verdict in VERDICTS)

    def worst_first(self) -> list[CaseResult]:
        """By verdict, then outliers in shape, then the largest boundary error."""

        def badness(result: CaseResult) -> tuple[int, bool, float]:
            return (
                VERDICTS.index(result.verdict),
                result.outlier,
                result.fit.quality.max_distance_mm if result.fit else np.inf,
            )

        return sorted(self.results, key=badness, reverse=True)

    def save(self) -> None:
        """Write the manifest. The fits are already in the store."""
        cases = [
            {
                **{
                    name: value
                    for name, value in vars(result).items()
                    if name not in ("case", "fit", "matrix")
                },
                "case": {**asdict(result.case), "path": str(result.case.path)},
                "matrix": _listed(result.matrix),
            }
            for result in self.results
        ]
        content = report_header("study", FORMAT_VERSION)
        content |= {
            "settings": asdict(self.settings),
            "provenance": self.provenance,
            "side": self.side,
            "cases": cases,
        }
        write_json(
            self.folder / MANIFEST,
            content | {"mean": _listed(self.mean), "template": _listed(self.template)},
        )

    @classmethod
    def load(cls, path: PathLike) -> Study:
        """Open a finished study's folder, wherever it has been moved."""
        folder = Path(path)
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder} is not a finished study: it has no {MANIFEST}")
        try:
            content = json.loads((folder / MANIFEST).read_bytes())
            require_version("study", content["format_version"], FORMAT_VERSION)
            results = [_result(each, Store(folder)) for each in content["cases"]]
            mean, template = _array(content["mean"]), _array(content["template"])
            return cls(
                folder,
                Settings(**content["settings"]),
                results,
                mean,
                template,
                content["side"],
                content["provenance"],
            )
        except InputError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder / MANIFEST} is damaged") from error


def _listed(array: Array | None) -> Any:
    return None if array is None else array.tolist()


def _array(values: Any) -> Array | None:
    return None if values is None else np.array(values, dtype=float)


def _result(stored: dict[str, Any], store: Store) -> CaseResult:
    case, chosen = stored["case"], stored["case"]["selection"]
    case = Case(
        **{
            **case,
            "path": Path(case["path"]),
            "selection": Selection(**{**chosen, "labels": tuple(chosen["labels"])}),
        }
    )
    fit = store.get(stored["key"]) if stored["key"] else None
    if stored["key"] and fit is None:
        raise InputError(
            f"the study's fit of {case.id} is missing or damaged; run its command again"
        )
    return CaseResult(**{**stored, "case": case, "fit": fit, "matrix": _array(stored["matrix"])})
