"""An s-rep as a study's `Fit`, and that fit's stored form."""

from __future__ import annotations

from collections.abc import Mapping
from sys import intern
from typing import Any

import numpy as np

from ...geometry.arrays import Array
from ...measures import REGIONAL
from ...srep.grid import REVERSED_LINES, distinct
from ...srep.model import SRep
from ...srep.quality import Quality
from ..seam.fit import Fit
from ..seam.protocols import Stored
from .template import mirrored

STORED_ARRAYS = ("bases", "tips", "distances", "picture", "missed")


def as_fit(
    srep: SRep, picture: bytes, missed: Array, is_mirrored: bool, known: Mapping[str, Any]
) -> Fit:
    """From an s-rep in its native space. Its measures and profiles are found unless `known`."""
    assert srep.quality is not None
    assert srep.distances is not None
    grid = srep.grid
    thickness = (
        grid.relabel_table(srep.thickness, REVERSED_LINES) if is_mirrored else srep.thickness
    )
    arrays = {
        "bases": srep.bases,
        "tips": srep.tips,
        "distances": srep.distances.astype(np.float32),
        "picture": np.frombuffer(picture, np.uint8),
        "missed": missed.astype(np.float32),
        "points": mirrored(grid, srep.control_points) if is_mirrored else srep.control_points,
        "thickness": distinct(thickness, grid.sheet_index),
    }
    if "profiles" in known:
        arrays["profiles"] = np.array(known["profiles"])
    elif srep.quality.verdict != "failed":
        arrays["profiles"] = np.column_stack(list(srep.profiles().values()))
    measures = known.get("measures") or srep.measures()
    measures = {intern(name): value for name, value in measures.items()}
    return Fit(srep.quality, measures, is_mirrored, arrays, native_srep)


def native_srep(fit: Fit) -> SRep:
    """The inverse of `as_fit`."""
    assert isinstance(fit.quality, Quality)
    bases, tips, distances = (fit.arrays[name] for name in STORED_ARRAYS[:3])
    return SRep(bases, tips, "LPS", fit.quality, distances, regional_thickness=_regional(fit))


def stored(fit: Fit) -> Stored:
    """The header and the arrays of its file."""
    assert isinstance(fit.quality, Quality)
    header = {**fit.quality.record(), "mirrored": fit.mirrored, "left_out": bool(fit.doubts)}
    header |= {"measures": fit.measures, "regional_thickness": _regional(fit)}
    if "profiles" in fit.arrays:
        header["profiles"] = fit.profiles.tolist()
    return header, {name: fit.arrays[name] for name in STORED_ARRAYS}


def restored(header: dict[str, Any], arrays: dict[str, Array]) -> Fit:
    """The inverse of `stored`."""
    srep = SRep(
        arrays["bases"],
        arrays["tips"],
        "LPS",
        Quality.from_record(header),
        arrays["distances"],
        regional_thickness=header.get("regional_thickness", {}),
    )
    missed = arrays.get("missed", np.zeros((0, 4)))
    return as_fit(srep, arrays["picture"].tobytes(), missed, header["mirrored"], header)


def _regional(fit: Fit) -> dict[str, float]:
    regional = (name for name in fit.measures if name.startswith(REGIONAL))
    return {name.removeprefix(REGIONAL): fit.measures[name] for name in regional}
