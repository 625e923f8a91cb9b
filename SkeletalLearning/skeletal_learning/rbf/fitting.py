"""From a shape to its RBF network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..defaults import RBF_UNITS
from ..errors import InputError
from ..geometry import spaces
from ..geometry.arrays import Array, dot, norm, unit
from ..geometry.cleaning import weld
from ..geometry.mesh import Mesh
from ..geometry.normals import cloud_area, estimate_normals
from ..geometry.pose import Pose
from ..geometry.sampling import Samples
from ..parallel.threads import one_thread
from ..surface.loading import Shape, Surface, load_surface
from ..surface.selection import Selection
from .model import RbfShape, SurfaceError
from .recipe import Recipe
from .training import from_labelled, from_oriented

FEWEST_UNITS, MOST_UNITS = 20, 100_000
FEWEST_POINTS = 50
SAMPLES_A_UNIT = 9
POINTS_A_UNIT = 2  # the fewest, for a cloud
PROBES = 5000
FIRST_TRY = 500


def fit_rbf(
    shape: Shape | Array,
    *,
    space: str | None = None,
    normals: ArrayLike | None = None,
    label: int | Sequence[int] | None = None,
    segment: str | None = None,
    threshold: float | None = None,
    part: int | None = None,
    units: int | None = None,
    tolerance: float | None = None,
    recipe: Recipe = Recipe(),
) -> RbfShape:
    """Describe a shape of any topology, with all its parts and cavities, by one smooth function.

    Args:
        shape: What `fit_srep` takes, or a point cloud: a file or vtkPolyData with no faces, or an (n, 3) array.
        space: "RAS" or "LPS": the space of a vtkPolyData or array. Without it the result cannot be saved.
        normals: Outward normals for an array of points. Where a cloud has none they are estimated.
        label: The label to fit, or several to join.
        segment: The name of the segment to fit, in a `.seg.nrrd` file.
        threshold: The level that bounds the object, in a probability map or level set.
        part: Fit only this separate piece of the object; 1 is the largest.
        units: The network's size; 8,000 by default. With a tolerance, the most to use.
        tolerance: Use about as few units as bring 99 % of the surface within this many mm.
        recipe: How to train it.

    Raises:
        InputError: The shape or a setting cannot be used.
    """
    fitter = RbfFitter(units, tolerance, recipe)
    if isinstance(shape, np.ndarray):
        given = None if normals is None else _finite_points(normals, len(shape))
        return fitter.fit(
            Surface(
                Mesh(_finite_points(shape), np.zeros((0, 3), int)),
                spaces.checked(space),
                normals=given,
            )
        )
    if normals is not None:
        raise InputError(
            "normals go with an array of points; a file or vtkPolyData carries its own"
        )
    return fitter.fit(
        load_surface(
            shape, Selection.of(label, segment, threshold, part), space, whole=True, bare=True
        )
    )


def fit_rbf_to_classes(
    points: ArrayLike,
    classes: ArrayLike,
    shell: float,
    *,
    space: str | None = None,
    units: int = 2000,
    recipe: Recipe = Recipe(iterations=100),
) -> RbfShape:
    """Train on points labelled inside (+1), on the surface (0) and outside (-1), about `shell` mm apart, as the paper does.

    The result's `classify` gives those classes. Its sign holds only near the training points.
    """
    points, classes = _finite_points(points), np.asarray(classes)
    if classes.shape != points.shape[:1] or set(classes.tolist()) != {-1, 0, 1} or not shell > 0:
        raise InputError(
            "each point needs a class, all of -1, 0 and +1 must occur, and the shell distance must be positive"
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


def _filling_the_cube(pose: Pose, points: Array) -> Pose:
    return replace(pose, scale=1.1 * pose.scale * float(np.abs(pose.to_local(points)).max()))


@dataclass(frozen=True, eq=False)
class _Target:
    """A mesh or an oriented cloud, in the network's frame."""

    pose: Pose
    mesh: Mesh
    area: float
    normals: Array | None = None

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


class RbfFitter:
    """Checks the settings of `fit_rbf` once, and then fits any number of surfaces."""

    def __init__(
        self, units: int | None = None, tolerance: float | None = None, recipe: Recipe = Recipe()
    ) -> None:
        if units is not None and not FEWEST_UNITS <= units <= MOST_UNITS:
            raise InputError(
                f"the number of units must be between {FEWEST_UNITS} and {MOST_UNITS:,}"
            )
        if tolerance is not None and not 0 < tolerance < np.inf:
            raise InputError("the tolerance must be positive")
        self.units, self.tolerance, self.recipe = (
            units or (MOST_UNITS if tolerance else RBF_UNITS),
            tolerance,
            recipe,
        )

    def fit(self, surface: Surface) -> RbfShape:
        """The surface's network, with the error that it reaches."""
        with one_thread():
            target = _Target.of(surface)
            most = (
                self.units
                if target.normals is None
                else min(self.units, len(target.normals) // POINTS_A_UNIT)
            )
            units, notes = min(FIRST_TRY, most) if self.tolerance else most, surface.notes
            shape, error = self._fit(target, units)
            while self.tolerance and error.p99 > self.tolerance and units < most:
                units = min(int(units * np.clip(1.1 * error.p99 / self.tolerance, 1.25, 8)), most)
                shape, error = self._fit(target, units)
        if self.tolerance and error.p99 > self.tolerance:
            notes += (
                f"{shape.units:,} units reach {error.p99:.2g} mm, not the tolerance of {self.tolerance:g} mm",
            )
        return replace(shape, space=surface.space, error=error, notes=notes)

    def _fit(self, target: _Target, units: int) -> tuple[RbfShape, SurfaceError]:
        points, normals = target.oriented(max(SAMPLES_A_UNIT * units, 4 * PROBES))
        network, shell = from_oriented(points, normals, target.area, units, self.recipe)
        probes = target.oriented(PROBES)[0]
        probes = probes[:: max(len(probes) // PROBES, 1)]
        gaps = (
            target.pose.scale
            * np.abs(network(probes))
            / np.maximum(norm(network.gradients(probes)), 0.1)
        )
        error = SurfaceError(float(gaps.mean()), float(np.percentile(gaps, 99)), float(gaps.max()))
        return RbfShape(network, target.pose.matrix, shell * target.pose.scale), error
