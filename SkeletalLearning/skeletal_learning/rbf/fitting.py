"""From a shape to its RBF network."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..findings import Finding
from ..geometry import spaces
from ..geometry.arrays import Array, Points, Vectors, dot, norm, unit
from ..geometry.cleaning import weld
from ..geometry.mesh import Mesh
from ..geometry.normals import cloud_area, estimate_normals
from ..geometry.pose import Pose
from ..geometry.sampling import Samples
from ..geometry.spaces import Space
from ..options import takes
from ..parallel.threads import one_thread
from ..surface.loading import Shape, load_surface
from ..surface.model import Surface
from ..surface.selection import NOT_AN_IMAGE, Selection
from .model import RbfShape, SurfaceError
from .options import MOST_UNITS, RbfOptions
from .recipe import Recipe
from .training import from_labelled, from_oriented

FEWEST_POINTS = 50
SAMPLES_A_UNIT = 9
POINTS_A_UNIT = 2  # the fewest, for a cloud
PROBES = 5000
FIRST_TRY = 500
TILT = np.array([[6, -2, 3], [3, 6, -2], [-2, 3, 6]]) / 7  # a rotation


@takes(Selection, RbfOptions)
def fit_rbf(
    shape: Shape | Points,
    *,
    space: Space | None = None,
    normals: ArrayLike | None = None,
    recipe: Recipe = Recipe(),
    **options: Any,
) -> RbfShape:
    """Describe a shape of any topology, with all its parts and cavities, by one smooth function.

    Args:
        shape: What `fit_srep` takes, or a point cloud: a mesh with no faces, or an (n, 3) array.
        space: "RAS" or "LPS": the space of a vtkPolyData or array. Saving the result needs it.
        normals: Outward normals for an array of points. Where a cloud has none they are estimated.
        recipe: How to train it.
        **options: Those below.

    Raises:
        InputError: The shape or a setting cannot be used.
    """
    fitter = RbfFitter(RbfOptions.of(options), recipe)
    selection = Selection.of(options)
    if isinstance(shape, np.ndarray):
        if selection.picks_voxels:
            raise InputError(NOT_AN_IMAGE)
        given = None if normals is None else _finite_points(normals, len(shape))
        cloud = Mesh(_finite_points(shape), np.zeros((0, 3), int))
        return fitter.fit(Surface(cloud, spaces.checked(space), normals=given))
    if normals is not None:
        raise InputError(
            "normals go with an array of points; a file or vtkPolyData carries its own"
        )
    return fitter.fit(load_surface(shape, selection, space, whole=True, bare=True))


def fit_rbf_to_classes(
    points: ArrayLike,
    classes: ArrayLike,
    shell: float,
    *,
    space: Space | None = None,
    units: int = 2000,
    recipe: Recipe = Recipe(iterations=100),
) -> RbfShape:
    """Train on points labelled inside (+1), on (0) and outside (-1), about `shell` mm apart.

    The result's `classify` gives those classes. Its sign holds only near the training points.
    """
    points = _finite_points(points)
    classes = np.asarray(classes)
    if classes.shape != points.shape[:1] or set(classes.tolist()) != {-1, 0, 1} or not shell > 0:
        raise InputError(
            "each point needs a class, all of -1, 0 and +1 must occur, "
            "and the shell distance must be positive"
        )
    pose = _filling_the_cube(Pose.of_points(points), points)
    with one_thread():
        network = from_labelled(pose.to_local(points), classes * shell / pose.scale, units, recipe)
    return RbfShape(network, pose.matrix, shell, spaces.checked(space))


def _finite_points(points: ArrayLike, count: int | None = None) -> Array:
    array = np.asarray(points, dtype=float)
    if (
        array.ndim != 2
        or array.shape[1] != 3
        or count not in (None, len(array))
        or not np.isfinite(array).all()
    ):
        raise InputError("points and normals must be finite (n, 3) arrays of one length")
    return array


def _filling_the_cube(pose: Pose, points: Points) -> Pose:
    return replace(pose, scale=1.1 * pose.scale * float(np.abs(pose.to_local(points)).max()))


@dataclass(frozen=True, eq=False)
class _Target:
    """A mesh or an oriented cloud, in the network's frame."""

    pose: Pose
    mesh: Mesh
    area: float
    normals: Vectors | None = None

    @classmethod
    def of(cls, surface: Surface) -> _Target:
        if len(surface.mesh.faces):
            pose = _filling_the_cube(Pose.of(surface.mesh), surface.mesh.vertices)
            mesh = pose.local_mesh(surface.mesh)
            return cls(pose, mesh, mesh.area)
        points = surface.mesh.vertices
        kept = (
            np.sort(weld(points)[0])
            if len(points) and np.ptp(points, axis=0).any()
            else np.zeros(0, int)
        )
        if len(kept) < FEWEST_POINTS:
            raise InputError(f"a point cloud needs at least {FEWEST_POINTS} distinct points")
        kept = kept[:: 1 + len(kept) // (MOST_UNITS * SAMPLES_A_UNIT)]
        pose = _filling_the_cube(Pose.of_points(points), points)
        points = pose.to_local(points[kept])
        if np.ptp(points[:, 2]) < 1e-5:
            raise InputError("the point cloud is flat: it encloses no volume")
        if surface.normals is None or not (norm(surface.normals) > 0).all():
            normals = estimate_normals(points)
        else:
            normals = unit(surface.normals[kept]) @ pose.axes
            normals *= 1 if dot(points, normals).sum() >= 0 else -1
        return cls(pose, Mesh(points, surface.mesh.faces), cloud_area(points), normals)

    def oriented(self, count: int) -> tuple[Array, Array]:
        """About `count` points of a mesh, or all of a cloud, with their normals."""
        if self.normals is not None:
            return self.mesh.vertices, self.normals
        samples = Samples.of(self.mesh, count)
        return samples.points, samples.normals

    @cached_property
    def probes(self) -> Points:
        """Where the error is measured. On a mesh, a tilted lattice avoids the training points."""
        if self.normals is not None:
            return self.mesh.vertices[:: max(len(self.normals) // PROBES, 1)]
        return Samples.of(Mesh(self.mesh.vertices @ TILT, self.mesh.faces), PROBES).points @ TILT.T


class RbfFitter:
    """Fits any number of surfaces with one set of options."""

    def __init__(self, options: RbfOptions, recipe: Recipe = Recipe()) -> None:
        self.options = options
        self.recipe = recipe

    def fit(self, surface: Surface) -> RbfShape:
        """The surface's network, with the error that it reaches."""
        tolerance = self.options.tolerance
        findings = surface.findings
        with one_thread():
            target = _Target.of(surface)
            most = self.options.most_units
            if target.normals is not None:
                most = min(most, len(target.normals) // POINTS_A_UNIT)
            units = min(FIRST_TRY, most) if tolerance else most
            shape, error = self._fit(target, units)
            while tolerance and error.p99 > tolerance and units < most:
                growth = np.clip(1.1 * error.p99 / tolerance, 1.25, 8)
                units = min(int(units * growth), most)
                shape, error = self._fit(target, units)
        if tolerance and error.p99 > tolerance:
            reached = f"{shape.units:,} units reach {error.p99:.2g} mm"
            message = f"{reached}, not the tolerance of {tolerance:g} mm"
            findings += (Finding("rbf.tolerance", "note", message),)
        shape = replace(shape, space=surface.space, error=error, findings=findings)
        return shape.meshed_at(self.options.spacing) if self.options.spacing else shape

    def _fit(self, target: _Target, units: int) -> tuple[RbfShape, SurfaceError]:
        points, normals = target.oriented(max(SAMPLES_A_UNIT * units, 4 * PROBES))
        network, shell = from_oriented(points, normals, target.area, units, self.recipe)
        probes = target.probes
        values, nearest = network.values_and_nearest(probes)
        slopes = np.maximum(norm(network.gradients(probes, nearest)), 0.1)
        shape = RbfShape(network, target.pose.matrix, shell * target.pose.scale)
        return shape, SurfaceError.of(target.pose.scale * np.abs(values) / slopes)
