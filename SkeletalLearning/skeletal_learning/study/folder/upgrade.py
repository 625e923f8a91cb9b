"""Reading the study.json of earlier releases. Nothing else knows how their formats differ."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import USER_ERRORS
from ...roster.cases import Case
from ...roster.decisions import Decisions
from ..finished.alignment import Aligner
from ..finished.model import CaseResult, Study
from ..seam.procrustes import nearest_orthogonal, shared_rotation, unmirrored


def upgrade(content: dict[str, Any], folder: Path) -> None:
    """Bring the content of a folder's manifest to the newest version, in place."""
    steps = _from_1, _from_2, partial(_from_3, folder=folder), _from_4
    for step in steps[content["format_version"] - 1 :]:
        step(content)


def has_same_surface(result: CaseResult, case: Case) -> bool:
    """Version 1 kept no digest of a case's file, but did keep its surface's exact volume."""
    from ...surface.loading import load_surface

    try:
        volume = load_surface(case.path, case.selection).mesh.volume
    except USER_ERRORS:
        return False
    return math.isclose(volume, result.figures.get("surface_volume_mm3", math.nan), rel_tol=1e-7)


def with_visits_aligned(study: Study) -> Study:
    """Up to version 3 each visit was aligned alone. Statistics need them aligned as one."""
    if not (study.format_version in range(1, 4) and study.has_visits and study.template):
        return study
    aligner = Aligner(study.results, study.representation.rigid_points, study.settings.scale)
    aligned = aligner.aligned(study.template.points, study.mean, study.target)
    return replace(study, results=aligned.results)


def had_file(version: int | None, name: str) -> bool:
    """Whether a study of this version wrote the file, if a study of the newest would."""
    if name.startswith("views/"):
        return version not in range(1, 5)
    return version != 1 or not name.startswith(("profiles.csv", "modes/"))


def _from_1(content: dict[str, Any]) -> None:
    """It had only the template's points and side. The matrices say whether a pose was shared."""
    content["findings"] = []
    for record in content["cases"]:
        record |= {"content": "", "error_option": None}
        case = record["case"]
        case |= {"structure": "", "exclude": "", "labelling": ""}
        case["selection"]["mesh_space"] = None
        case["covariates"] = {
            name.casefold() if name.casefold() in ("subject", "time") else name: cell
            for name, cell in case["covariates"].items()
        }
    matrices = np.array([record["matrix"] for record in content["cases"] if record["matrix"]])
    if content["template"] is None or not len(matrices):
        content["template"] = None
        return
    rotations = nearest_orthogonal(unmirrored(matrices[:, :3, :3]))
    content["template"] = {
        "points": content["template"],
        "from_scanner": shared_rotation(rotations, rotations[:, None]),
        "side": content["side"],
        "cases": len(matrices),
    }


def _from_2(content: dict[str, Any]) -> None:
    """The cases were always aligned to the mean."""
    content["target"] = content["mean"]


def _from_3(content: dict[str, Any], folder: Path) -> None:
    """It kept no case's release, and not which of a case's cells came from where."""
    newest = content["provenance"]["SkeletalLearning"]
    is_mixed = any(finding["code"] == "run.release" for finding in content["findings"])
    decisions = Decisions(folder)
    for record in content["cases"]:
        if record["key"] and not record["content"]:
            record["release"] = "0.1.0"
        else:
            record["release"] = f"{newest} or earlier" if is_mixed else newest
        case = record["case"]
        case |= {"structure": case["structure"] or None, "joined": []}
        subject = case["covariates"].get("subject")
        case["suggested"] = ["subject"] if subject and subject in case["path"] else []
        decision = decisions.of(Case.from_record(case))
        if decision and decision.labelling and decision.labelling == case["labelling"]:
            case["overruled"] = ""


def _from_4(content: dict[str, Any]) -> None:
    """Every study was one of s-reps."""
    content["settings"]["representation"] = "srep"
    content["why_chosen"] = ""
    if content["template"]:
        content["template"]["arrays"] = {}
