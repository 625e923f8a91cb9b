"""Landmarks in Slicer's .mrk.json and .fcsv files."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Points
from ..geometry.spaces import checked, conversion, transform_points
from .names import numbered
from .storage import read_json, write_json
from .tables import decoded

MARKUPS_SUFFIX = ".mrk.json"
LANDMARK_SUFFIXES = (".json", ".fcsv")
SCHEMA = (
    "https://raw.githubusercontent.com/Slicer/Slicer/main/Modules/Loadable/Markups/Resources/"
    "Schema/markups-schema-v1.0.0.json#"
)
MILLIMETRES = {"mm": 1.0, "um": 1e-3}
FCSV_SPACES = {"0": "RAS", "1": "LPS"}  # as Slicer wrote them before 4.11
FCSV_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label"

Landmark = tuple[str, Any]  # its label, and its position in LPS


class Landmarks(NamedTuple):
    """Points in LPS, each with a name of its own."""

    names: list[str]
    points: Points


def read_landmarks(path: Path) -> Landmarks:
    """Every control point of a file. One with no label is named by its number."""
    try:
        landmarks = list((_of_fcsv if path.suffix.lower() == ".fcsv" else _of_json)(path))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError("the file is damaged, or does not hold Slicer's markups") from error
    if not landmarks:
        raise InputError("the file holds no landmark")
    names = [label.strip() or str(number) for number, (label, _) in enumerate(landmarks, 1)]
    points = np.array([position for _, position in landmarks])
    if not np.isfinite(points).all():
        raise InputError("a landmark's position is not a number")
    return Landmarks(numbered(names), points)


def _in_lps(position: Any, space: str) -> Points:
    x, y, z = map(float, position)
    return transform_points(np.array([x, y, z]), conversion(checked(space), "LPS"))


def _of_json(path: Path) -> Iterator[Landmark]:
    for markup in read_json(path)["markups"]:
        units = markup.get("coordinateUnits", "mm")
        unit = units if isinstance(units, str) else units[0]
        if unit not in MILLIMETRES:
            raise InputError(f"the landmarks are in {unit}, and must be in mm")
        for point in markup.get("controlPoints", ()):
            label = str(point.get("label", ""))
            if point.get("positionStatus", "defined") != "defined":
                raise InputError(f"the landmark {label!r} has not been placed; place or delete it")
            position = _in_lps(point["position"], markup.get("coordinateSystem", "LPS"))
            yield label, MILLIMETRES[unit] * position


def _of_fcsv(path: Path) -> Iterator[Landmark]:
    lines = list(filter(str.strip, decoded(path.read_bytes()).splitlines()))
    comments = (line.strip('#", ').partition("=") for line in lines if line.lstrip('"')[0] == "#")
    header = {name.strip().casefold(): value.strip() for name, _, value in comments}
    space = header.get("coordinatesystem", "RAS")
    columns = header.get("columns", FCSV_COLUMNS).replace('"', "").split(",")
    rows = (line for line in lines if line.lstrip('"')[0] != "#")
    for row in csv.DictReader(rows, columns):
        position = _in_lps([row[axis] for axis in "xyz"], FCSV_SPACES.get(space, space))
        yield row.get("label") or "", position


def write_landmarks(path: Path, landmarks: Landmarks) -> None:
    """Write a .mrk.json point list."""
    points = [
        {"label": name, "position": position, "positionStatus": "defined"}
        for name, position in zip(landmarks.names, landmarks.points.round(6).tolist())
    ]
    markup = {"type": "Fiducial", "coordinateSystem": "LPS", "controlPoints": points}
    write_json(path, {"@schema": SCHEMA, "markups": [markup]})
