"""SlicerSALT's `.srep.json`, as skins of spoke bases and tips."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.spaces import SPACES, conversion
from ..io.storage import PathLike, require_version, write_text
from .grid import Grid

FORMAT_VERSION = 1
OUR_KEY = "SkeletalLearning"  # SlicerSALT ignores keys that it does not know


def _places(steps: int) -> list[tuple[int, str, int]]:
    """The step, the key and the skin's column of each spoke of a line."""
    up = [(step, "UpSpoke", step) for step in range(steps + 1)]
    down = [(step, "DownSpoke", 2 * steps + 2 - step) for step in range(steps + 1)]
    return [*up, *down, (steps, "CrestSpoke", steps + 1)]


def write_srep(
    path: PathLike, bases: Array, tips: Array, ours: Mapping[str, Any], display: Any = None
) -> None:
    """Write LPS skins. `ours` rides along under our own key, and `display` is SlicerSALT's block of that name."""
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


def read_srep(path: PathLike) -> tuple[Array, Array, dict[str, Any], Any]:
    """The LPS bases and tips as they are stored, our own block, and the display block."""
    path = Path(path)
    try:
        content = json.loads(path.read_bytes())
        ours = dict(content.get(OUR_KEY, {"format_version": FORMAT_VERSION}))
        require_version("s-rep", ours.pop("format_version"), FORMAT_VERSION)
        bases, tips = _skins(content["EllipticalSRep"])
    except KeyError as error:
        raise InputError(f"{path.name} is not a complete s-rep: {error} is missing") from error
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path.name} is damaged, or is not an s-rep ({error})") from error
    return bases, tips, ours, content.get("Display")


def _skins(srep: Mapping[str, Any]) -> tuple[Array, Array]:
    grid, skeleton = Grid(srep["CrestPoints"], srep["Steps"]), srep["Skeleton"]
    if len(skeleton) != grid.lines or any(len(line) != grid.steps + 1 for line in skeleton):
        raise InputError(
            f"the skeleton does not have the {grid.lines} lines of {grid.steps + 1} nodes that it declares"
        )
    signs = {space: conversion(space, "LPS").diagonal()[:3] for space in SPACES}
    spokes = np.empty((2, grid.lines, 2 * grid.steps + 3, 3))
    for index, line in enumerate(skeleton):
        for step, key, column in _places(grid.steps):
            for end, name in enumerate(("SkeletalPoint", "Direction")):
                triple = line[step][key][name]
                if triple["CoordinateSystem"] not in signs or len(triple["Value"]) != 3:
                    raise InputError(
                        f"line {index}, step {step}: {name} is not three numbers in LPS or RAS"
                    )
                spokes[end, index, column] = signs[triple["CoordinateSystem"]] * triple["Value"]
    if not np.isfinite(spokes).all():
        raise InputError("it holds numbers that are not finite")
    if np.linalg.matrix_rank((spokes.sum(0) - spokes.sum(0)[0, 0]).reshape(-1, 3)) < 3:
        raise InputError("it is flat: its spokes enclose no volume")
    return spokes[0], spokes[0] + spokes[1]
