"""Comparing two shapes: distances in both directions, after an optional rigid alignment."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Union

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from .errors import InputError
from .geometry.arrays import Array
from .geometry.distance import ClosestPoints
from .geometry.icp import Icp
from .geometry.mesh import Mesh
from .geometry.polydata import surface_polydata
from .geometry.pose import Pose
from .geometry.sampling import Samples
from .geometry.spaces import affine, checked, conversion
from .loading import load, stored_class
from .parallel.threads import one_thread
from .srep.grid import GRID_SYMMETRIES
from .surface.loading import Shape, load_surface
from .surface.selection import Selection

if TYPE_CHECKING:
    from .points.model import SkeletalPoints
    from .rbf.model import RbfShape
    from .srep.model import SRep

Comparable = Union[Shape, "SRep", "SkeletalPoints", "RbfShape"]
SAMPLE_COUNT = 10_000
ICP_ROUNDS = 30


@dataclass(frozen=True)
class Distances:
    """From one surface to the other, in mm, over samples spread evenly by area."""

    mean: float
    rms: float
    p95: float
    max: float


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two surfaces and the distances between them. `a` has been moved by `matrix`, the identity without alignment."""

    a: Mesh
    b: Mesh
    matrix: Array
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

    def to_polydata(self, side: str = "a") -> vtkPolyData:
        """Surface "a" or "b", with each vertex's Distance to the other."""
        own, other = {"a": (self.a, self.b), "b": (self.b, self.a)}[side]
        return surface_polydata(own, {"Distance": ClosestPoints(other).distances(own.vertices)})


def compare(
    a: Comparable, b: Comparable, *, align: bool = False, space: str | None = None, **choice: Any
) -> Comparison:
    """Measure between two meshes, label maps, results or stored results.

    `align` first moves `a` rigidly onto `b` by iterative closest points. `space` is that of any vtkPolyData; the comparison
    is in `b`'s. `choice` takes `label`, `segment`, `threshold` and `part`, as `fit_srep` does.
    """
    selection = Selection.of(
        **{"label": None, "segment": None, "threshold": None, "part": None, **choice}
    )
    (first, first_space), (second, second_space) = (
        _surface(each, selection, checked(space)) for each in (a, b)
    )
    if first_space != second_space:
        first = first.transformed(conversion(first_space, "LPS") @ conversion(second_space, "LPS"))
    with one_thread():
        matrix = rigid_alignment(first, second) if align else np.eye(4)
        first = first.transformed(matrix)
        return Comparison(
            first, second, matrix, _distances(first, second), _distances(second, first)
        )


def _surface(shape: Any, selection: Selection, space: str | None) -> tuple[Mesh, str | None]:
    if isinstance(shape, vtkPolyData):
        return load_surface(shape, Selection(part=selection.part), whole=True).mesh, space
    if isinstance(shape, (str, os.PathLike)):
        if not stored_class(shape):
            try:
                return load_surface(shape, selection, whole=True).mesh, "LPS"
            except InputError as error:
                raise InputError(f"{shape}: {error}") from error
        shape = load(shape)
    return shape.boundary, shape.space


def _world_samples(mesh: Mesh, count: int) -> tuple[Array, Array, Array]:
    pose = Pose.of(mesh)
    samples = Samples.of(pose.local_mesh(mesh), count)
    return pose.to_world(samples.points), samples.normals @ pose.axes.T, samples.weights


def _distances(source: Mesh, target: Mesh) -> Distances:
    points, _, weights = _world_samples(source, SAMPLE_COUNT)
    gaps, worst = ClosestPoints(target).from_surface(points, source.vertices)
    order = np.argsort(gaps)
    p95 = gaps[order][np.searchsorted(np.cumsum(weights[order]), 0.95)]
    return Distances(float(gaps @ weights), float(np.sqrt(gaps**2 @ weights)), float(p95), worst)


def rigid_alignment(source: Mesh, target: Mesh) -> Array:
    """The best of point-to-plane ICP from five starts: the shapes as they lie, and each way of matching their axes."""
    points = _world_samples(source, 800)[0]
    icp, ours, theirs = (
        Icp(*_world_samples(target, 3 * SAMPLE_COUNT)[:2]),
        Pose.of(source),
        Pose.of(target),
    )
    turns = (np.eye(3), *((theirs.axes * signs) @ ours.axes.T for signs in GRID_SYMMETRIES))
    results = [
        icp(points, affine(turn, theirs.centre - turn @ ours.centre), ICP_ROUNDS) for turn in turns
    ]
    return min(results, key=lambda result: result[1])[0]
