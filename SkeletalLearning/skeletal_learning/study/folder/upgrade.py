"""Reading the study.json of earlier releases. Nothing else knows how their formats differ."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..seam.procrustes import nearest_orthogonal, shared_rotation, unmirrored


def upgrade(content: dict[str, Any]) -> None:
    """Bring a manifest's content to the newest version, in place."""
    for step in (_from_1, _from_2, _from_3)[content["format_version"] - 1 :]:
        step(content)


def had_file(version: int | None, name: str) -> bool:
    """Whether a study of this version wrote the file, if a study of the newest would."""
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


def _from_3(content: dict[str, Any]) -> None:
    """What the template lacks has its default."""
