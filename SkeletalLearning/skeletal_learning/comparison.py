"""Comparing two shapes: distances in both directions, after an optional rigid alignment."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Union

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from .errors import InputError
from .geometry.arrays import Affine, Points, Scalars, Vectors
from .geometry.distance import ClosestPoints
from .geometry.icp import Icp
from .geometry.mesh import Mesh
from .geometry.polydata import surface_polydata
from .geometry.pose import Pose
from .geometry.sampling import Samples
from .geometry.spaces import Space, affine, checked, conversion
from .io.names import IMAGE_SUFFIXES, suffix
from .io.storage import report_header
from .loading import load_result
from .options import CompareOptions, takes
from .parallel.threads import one_thread
from .results import Result, kind_of_file
from .srep.grid import GRID_SYMMETRIES
from .surface.loading import Shape, load_surface
from .surface.selection import Selection

Comparable = Union[Shape, Result]
REPORT_VERSION = 1
SAMPLE_COUNT = 10_000
ICP_ROUNDS = 30
ICP_POINTS = 800


@dataclass(frozen=True)
class Distances:
    """From one surface to the other, in mm, over samples spread evenly by area."""

    mean: float
    rms: float
    p95: float
    max: float

    def record(self) -> dict[str, float]:
        """The stored form."""
        return {"mean": self.mean, "rms": self.rms, "p95": self.p95, "max": self.max}


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two surfaces and the distances between them. `a` has been moved by `matrix`, if aligned."""

    a: Mesh
    b: Mesh
    matrix: Affine
    a_to_b: Distances
    b_to_a: Distances

    @property
    def mean(self) -> float:
        """The mean of the two directions' means."""
        return (self.a_to_b.mean + self.b_to_a.mean) / 2

    @property
    def hausdorff(self) -> float:
        """The larger of the two directions' maxima."""
        return max(self.a_to_b.max, self.b_to_a.max)

    def to_polydata(self, side: Literal["a", "b"] = "a") -> vtkPolyData:
        """Surface "a" or "b", with each vertex's Distance to the other."""
        own, other = {"a": (self.a, self.b), "b": (self.b, self.a)}[side]
        return surface_polydata(own, {"Distance": ClosestPoints(other).distances(own.vertices)})

    def report(self) -> dict[str, Any]:
        """The content of A_to_B.compare.json."""
        return {
            **report_header("comparison", REPORT_VERSION),
            "a_moved_by": self.matrix.tolist(),
            "a_to_b_mm": self.a_to_b.record(),
            "b_to_a_mm": self.b_to_a.record(),
        }


@takes(Selection, CompareOptions)
def compare(
    a: Comparable, b: Comparable, *, space: Space | None = None, **options: Any
) -> Comparison:
    """Measure between two meshes, label maps, results or stored results.

    `space` is that of any vtkPolyData, and the comparison is in `b`'s. A label, a segment or a
    threshold applies to whichever of the two is an image.
    """
    selection = Selection.of(options)
    if selection.picks_voxels and not (_is_image(a) or _is_image(b)):
        raise InputError(
            "a label, a segment or a threshold applies to an image, and neither is one"
        )
    first, first_space = _surface(a, selection, checked(space))
    second, second_space = _surface(b, selection, checked(space))
    if first_space != second_space:
        first = first.transformed(conversion(first_space, second_space))
    with one_thread():
        matrix = rigid_alignment(first, second) if CompareOptions.of(options).align else np.eye(4)
        first = first.transformed(matrix)
        there = _distances(first, second)
        back = _distances(second, first)
    return Comparison(first, second, matrix, there, back)


def _is_image(shape: Any) -> bool:
    return isinstance(shape, (str, os.PathLike)) and suffix(Path(shape)) in IMAGE_SUFFIXES


def _surface(shape: Any, selection: Selection, space: Space | None) -> tuple[Mesh, Space | None]:
    if isinstance(shape, vtkPolyData):
        return load_surface(shape, Selection(part=selection.part), whole=True).mesh, space
    if isinstance(shape, (str, os.PathLike)):
        if not kind_of_file(shape):
            try:
                return load_surface(shape, selection.suited_to(Path(shape)), whole=True).mesh, "LPS"
            except InputError as error:
                raise error.about(shape) from error
        shape = load_result(shape)
    return shape.boundary, shape.space


def _world_samples(mesh: Mesh, count: int) -> tuple[Points, Vectors, Scalars]:
    pose = Pose.of(mesh)
    samples = Samples.of(pose.local_mesh(mesh), count)
    return pose.to_world(samples.points), samples.normals @ pose.axes.T, samples.weights


def _distances(source: Mesh, target: Mesh) -> Distances:
    points, _, weights = _world_samples(source, SAMPLE_COUNT)
    closest = ClosestPoints(target)
    gaps = closest.distances(points)
    worst = float(max(gaps.max(), closest.distances(closest.farthest(source.vertices)).max()))
    order = np.argsort(gaps)
    p95 = gaps[order][np.searchsorted(np.cumsum(weights[order]), 0.95)]
    return Distances(float(gaps @ weights), float(np.sqrt(gaps**2 @ weights)), float(p95), worst)


def rigid_alignment(source: Mesh, target: Mesh) -> Affine:
    """The best ICP from five starts: the shapes as they lie, and each match of their axes."""
    points, _, _ = _world_samples(source, ICP_POINTS)
    target_points, target_normals, _ = _world_samples(target, 3 * SAMPLE_COUNT)
    icp = Icp(target_points, target_normals)
    ours = Pose.of(source)
    theirs = Pose.of(target)
    rotations = [np.eye(3), *((theirs.axes * signs) @ ours.axes.T for signs in GRID_SYMMETRIES)]
    starts = [affine(rotation, theirs.centre - rotation @ ours.centre) for rotation in rotations]
    results = [icp(points, start, ICP_ROUNDS) for start in starts]
    return min(results, key=lambda result: result[1])[0]
