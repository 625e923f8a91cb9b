"""SlicerSALT's `.srep.json`, as tables of spoke bases and tips."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.spaces import SPACES, conversion
from ..io.storage import PathLike, read_json, require_version, write_text
from .grid import Grid, SpokeTable

FORMAT_VERSION = 1
OUR_KEY = "SkeletalLearning"  # SlicerSALT ignores keys that it does not know


def _places(steps: int) -> list[tuple[int, str, int]]:
    """The step, the key and the spoke table's column of each spoke of a line."""
    up = [(step, "UpSpoke", step) for step in range(steps + 1)]
    down = [(step, "DownSpoke", 2 * steps + 2 - step) for step in range(steps + 1)]
    return [*up, *down, (steps, "CrestSpoke", steps + 1)]


def write_srep(
    path: PathLike, bases: SpokeTable, tips: SpokeTable, ours: Mapping[str, Any], display: Any
) -> None:
    """Write LPS spokes. `ours` goes under our own key, and `display` is SlicerSALT's block."""
    steps = (bases.shape[1] - 3) // 2
    skeleton = []
    for starts, vectors in zip(bases.astype(float).tolist(), (tips - bases).astype(float).tolist()):
        line: list[dict[str, Any]] = [{} for _ in range(steps + 1)]
        for step, key, column in _places(steps):
            line[step][key] = {
                "SkeletalPoint": {"CoordinateSystem": "LPS", "Value": starts[column]},
                "Direction": {"CoordinateSystem": "LPS", "Value": vectors[column]},
            }
        skeleton.append(line)
    content = {
        "EllipticalSRep": {"CrestPoints": len(bases), "Steps": steps, "Skeleton": skeleton},
        **({"Display": display} if display else {}),
        OUR_KEY: {"format_version": FORMAT_VERSION, **ours},
    }
    write_text(path, json.dumps(content, allow_nan=False) + "\n")


def read_srep(path: PathLike) -> tuple[SpokeTable, SpokeTable, dict[str, Any], Any]:
    """The LPS bases and tips as they are stored, our own block, and the display block."""
    path = Path(path)
    try:
        content = read_json(path)
        ours = dict(content.get(OUR_KEY, {"format_version": FORMAT_VERSION}))
        require_version("s-rep", ours.pop("format_version"), FORMAT_VERSION)
        bases, tips = _spoke_tables(content["EllipticalSRep"])
    except KeyError as error:
        raise InputError(f"{path.name} is not a complete s-rep: {error} is missing") from error
    except InputError as error:
        raise error.about(path.name) from error
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path.name} is damaged, or is not an s-rep ({error})") from error
    return bases, tips, ours, content.get("Display")


def _spoke_tables(srep: Mapping[str, Any]) -> tuple[SpokeTable, SpokeTable]:
    grid = Grid(srep["CrestPoints"], srep["Steps"])
    skeleton = srep["Skeleton"]
    if len(skeleton) != grid.lines or any(len(line) != grid.steps + 1 for line in skeleton):
        size = f"{grid.lines} lines of {grid.steps + 1} points"
        raise InputError(f"the skeleton does not have the {size} that it declares")
    signs = {space: conversion(space, "LPS").diagonal()[:3] for space in SPACES}
    bases, vectors = np.empty((2, *grid.spoke_index.shape, 3))
    for index, line in enumerate(skeleton):
        for step, key, column in _places(grid.steps):
            for table, name in ((bases, "SkeletalPoint"), (vectors, "Direction")):
                triple = line[step][key][name]
                if triple["CoordinateSystem"] not in signs or len(triple["Value"]) != 3:
                    place = f"line {index}, step {step}"
                    raise InputError(f"{place}: {name} is not three numbers in LPS or RAS")
                table[index, column] = signs[triple["CoordinateSystem"]] * triple["Value"]
    tips = bases + vectors
    if not np.isfinite(tips).all():
        raise InputError("it holds numbers that are not finite")
    if np.linalg.matrix_rank((tips - tips[0, 0]).reshape(-1, 3)) < 3:
        raise InputError("it is flat: its spokes enclose no volume")
    return bases, tips
