"""Shapes with known s-reps: an ellipsoid and its grid pushed through one random smooth map."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from ..geometry.arrays import Array, dot, unit
from ..geometry.mesh import Mesh
from ..geometry.pose import Pose
from ..srep.grid import Grid
from ..srep.interpolation import boundary_grid, on_boundary
from .paper_shapes import paper_shape

STATIONS = np.linspace(
    -1.3, 1.3, 53
)  # places along the length at which the centre line is integrated
MODES = 5  # cosine terms of each profile along the length


def _profile(coefficients: Array, u: Array) -> Array:
    """Cosine series (..., MODES) evaluated at u in [-1, 1]."""
    return coefficients @ np.cos(np.arange(MODES)[:, None] * (np.clip(u, -1, 1) + 1) * (np.pi / 2))


def _ripple(waves: Array, points: Array) -> Array:
    """A sum of plane waves, each a row of wave vector (3), phase (1) and amplitudes (the rest)."""
    return np.sin(points @ waves[:, :3].T + waves[:, 3]) @ waves[:, 4:]


def _rolled(across: Array, up: Array, angle: Array) -> tuple[Array, Array]:
    """Two coordinates, after the first has been bent into an arc that turns through `angle`."""
    bent_across = across * np.sinc(angle / np.pi) - up * np.sin(angle)
    bent_up = across * np.sin(angle / 2) * np.sinc(angle / (2 * np.pi)) + up * np.cos(angle)
    return bent_across, bent_up


@dataclass(frozen=True, eq=False)
class Warp:
    """A smooth map of the unit ball onto a slab of half-length one.

    The defaults give an ellipsoid.
    """

    width: float  # semi-axes
    thickness: float
    # in [0, 1): how squarely the width and thickness end, and the thickness at the sides
    bluntness: Array = field(default_factory=lambda: np.zeros(3))
    # log profiles of the width, and of the thickness relative to it
    girth: Array = field(default_factory=lambda: np.zeros((2, MODES)))
    # log thickness gained from the middle to one side
    wedge: float = 0.0
    # waves of log thickness and of height
    relief: Array = field(default_factory=lambda: np.zeros((0, 6)))
    # waves that move the slab in its own plane
    outline: Array = field(default_factory=lambda: np.zeros((0, 6)))
    # radians turned from the middle to a side
    cupping: Array = field(default_factory=lambda: np.zeros(MODES))
    # radians per unit length: twist, bend out of the plane, bend in the plane
    turning: Array = field(default_factory=lambda: np.zeros((3, MODES)))
    # waves that move space
    noise: Array = field(default_factory=lambda: np.zeros((0, 7)))
    # Gaussian pushes: a point of the unit ball (3), a radius (1) and a displacement (3)
    lobes: Array = field(default_factory=lambda: np.zeros((0, 7)))

    # the direction in the plane that is wrapped round a cylinder, and radians turned per unit
    wrap: tuple[float, float] = (0.0, 0.0)
    # how much that direction is stretched first
    stretch: float = 1.0

    def __call__(self, ball: Array, medial: int = 0) -> Array:
        """Map points of the unit ball.

        The first `medial` go to the medial sheet, a part of the middle plane.
        """
        ball = np.concatenate([ball, self.lobes[:, :3]])
        u, v, w = ball.T
        flat = ball * [1, 1, 0]
        girth = _profile(self.girth, u)
        relief = _ripple(self.relief, flat)
        width = self.width * np.exp(girth[0])
        thickness = self.thickness * np.exp(
            0.6 * girth[0] + girth[1] + self.wedge * v + relief[:, 0]
        )
        width = width / np.sqrt(1 - self.bluntness[0] * u**2)
        thickness = thickness / np.sqrt(1 - self.bluntness[1] * u**2 - self.bluntness[2] * v**2)
        plane = np.column_stack([u, v])
        plane[:medial] *= np.maximum(
            1 - np.column_stack([thickness, thickness / width])[:medial] ** 2, 0.15
        )
        moved = _ripple(self.outline, flat)
        x = plane[:, 0] + moved[:, 0]
        y = (plane[:, 1] + moved[:, 1]) * width
        z = w * thickness + relief[:, 1]
        angle = _profile(self.cupping, u) / self.width * y
        points = self._wrapped(self._sweep(x, *_rolled(y, z, angle)))
        points, centres = np.split(
            points + _ripple(self.noise, points), [len(points) - len(self.lobes)]
        )
        offsets = points[:, None] - centres
        return (
            points
            + np.exp(-dot(offsets, offsets) / (2 * self.lobes[:, 3] ** 2)) @ self.lobes[:, 4:]
        )

    def _wrapped(self, points: Array) -> Array:
        """Roll the plane of the slab's middle round a cylinder, as cartilage lies on a condyle."""
        direction, curvature = self.wrap
        if not curvature:
            return points
        line = self._sweep(np.array([0, 0, 0, 0, -1, 1.0]), np.eye(6)[1], np.eye(6)[2])
        origin = (line[0] + line[3:].sum(0)) / 4
        across, up = line[1:3] - line[0]
        frame = np.column_stack([np.cross(across, up), across, up])
        frame = frame @ Rotation.from_rotvec([0, 0, direction]).as_matrix()
        x, y, z = ((points - origin) @ frame).T
        return np.column_stack([x, *_rolled(self.stretch * y, z, curvature * y)])

    def _sweep(self, x: Array, y: Array, z: Array) -> Array:
        """Carry each cross-section along the bent and twisted centre line."""
        step = STATIONS[1] - STATIONS[0]
        frames = Rotation.from_rotvec(_profile(self.turning, STATIONS).T * step).as_matrix()
        for i in range(1, len(frames)):
            frames[i] = frames[i - 1] @ frames[i]
        line = (np.cumsum(frames[:, :, 0], axis=0) - frames[:, :, 0] / 2) * step
        table = np.concatenate([line, frames[:, :, 1], frames[:, :, 2]], axis=1)
        at = np.stack([np.interp(x, STATIONS, column) for column in table.T], axis=1)
        return at[:, :3] + y[:, None] * at[:, 3:6] + z[:, None] * at[:, 6:]

    def mesh(self, density: int = 4) -> Mesh:
        """The mapped sphere, with about 146 `density` squared vertices."""
        sphere = unit_sphere(density)
        return Mesh(self(sphere.vertices), sphere.faces)

    def control_points(self, grid: Grid) -> Array:
        """The mapped grid. It is the exact s-rep of an ellipsoid, and near to medial otherwise."""
        medial_ratio = max(self.width - self.thickness**2 / self.width, 0) / (1 - self.thickness**2)
        ball = grid.on_unit_ball(1 - medial_ratio**2)
        return self(ball, medial=grid.sheet_size)

    def meets_itself(self) -> bool:
        """Whether places that lie far apart on the middle plane have been curled together."""
        places = np.mgrid[-0.95:0.96:24j, -0.9:0.91:7j].reshape(2, -1).T
        places[:, 1] *= np.sqrt(1 - places[:, 0] ** 2)
        apart = pdist(places * [1, self.width]) > 0.6
        return bool(pdist(self(np.pad(places, ((0, 0), (0, 1)))))[apart].min() < 0.1)

    def folds(self) -> bool:
        """Whether the map crushes or inverts some part of the ball."""
        probes = 0.99 * unit_sphere(2).vertices[::2]
        steps = np.vstack([np.zeros(3), 1e-4 * np.eye(3)])
        mapped = self((probes + steps[:, None]).reshape(-1, 3)).reshape(4, -1, 3)
        volumes = np.linalg.det((mapped[1:] - mapped[0]).transpose(1, 0, 2))
        return bool(volumes.min() < 0.04 * np.median(volumes))


@lru_cache(maxsize=4)
def unit_sphere(density: int) -> Mesh:
    """A sphere meshed along the default grid."""
    grid = Grid()
    tips = grid.on_unit_ball(0.8)[grid.sheet_size + grid.spoke_index]
    return Mesh(unit(on_boundary(tips, grid, density)), boundary_grid(grid, density).boundary_faces)


@dataclass(frozen=True)
class Family:
    """A kind of shape: its share of the draws, and ranges or deviations of its `Warp`."""

    share: float
    width: tuple[float, float]
    flatness: tuple[float, float]  # thickness over width
    bend_in_plane: tuple[float, float]  # radians per unit length
    bend_out_of_plane: float
    cupping: float
    girth: float
    wrap: tuple[float, float] = (0.0, 0.0)  # radians per unit length
    wobble: float = 1.0  # how freely its centre line twists and wanders


FAMILIES = {
    "slab": Family(0.33, (0.17, 0.48), (0.35, 0.85), (0.0, 1.2), 0.35, 0.35, 0.20),
    "arch": Family(0.15, (0.07, 0.22), (0.25, 0.85), (0.0, 1.2), 0.70, 0.35, 0.36),
    "crescent": Family(0.09, (0.08, 0.28), (0.25, 0.75), (1.2, 2.5), 0.15, 0.20, 0.20),
    "leaflet": Family(0.12, (0.40, 0.97), (0.04, 0.30), (0.0, 0.5), 0.45, 0.45, 0.12),
    "round": Family(0.14, (0.40, 0.92), (0.45, 0.92), (0.0, 0.5), 0.25, 0.20, 0.12),
    "shell": Family(
        0.06, (0.13, 0.42), (0.04, 0.22), (0.0, 1.5), 0.30, 0.45, 0.15, (0.8, 4.0), 0.5
    ),
    "horseshoe": Family(
        0.06, (0.17, 0.34), (0.06, 0.22), (1.5, 2.5), 0.1, 0.4, 0.12, (1.5, 4.6), 0.3
    ),
    "tube": Family(0.05, (0.035, 0.10), (0.45, 0.85), (0.3, 1.7), 0.60, 0.10, 0.20),
}


def random_warp(rng: np.random.Generator, family: Family) -> Warp:
    """One draw from a family. It may fold. One in five is mild, down to a plain ellipsoid."""
    wild = rng.uniform(0.6, 1.2) if rng.random() < 0.8 else max(rng.uniform(-0.2, 0.6), 0)
    width = float(np.exp(rng.uniform(*np.log(family.width))))
    thickness = width * rng.uniform(*family.flatness)

    def waves(count: int, frequency: float, amplitudes: list[float]) -> Array:
        vectors = rng.normal(size=(count, 3)) * frequency
        sizes = rng.normal(size=(count, len(amplitudes))) * amplitudes * wild / np.sqrt(count)
        return np.column_stack([vectors, rng.uniform(0, 2 * np.pi, count), sizes])

    def series(*deviations: float) -> Array:
        return rng.normal(size=MODES) * deviations * wild

    in_plane = rng.uniform(*family.bend_in_plane) * min(wild / 0.6, 1) * rng.choice([-1, 1])
    turning = [
        series(0.3, 0.3, 0.25, 0.15, 0.1) * (1.2 - width) * family.wobble,
        series(1, 0.7, 0.6, 0.4, 0.3) * family.bend_out_of_plane,
        series(0, 0.5, 0.5, 0.4, 0.3) * (1 - width) + np.eye(MODES)[0] * in_plane,
    ]
    lobe_count = rng.integers(0, 4)
    sites = unit(rng.normal(size=(lobe_count, 3)) * [1.5, 1, 0.5])
    radii = rng.uniform(0.35, 0.8, (lobe_count, 1)) * min(width, 0.35)
    blunt = rng.uniform(0, 0.9) * min(wild, 1)
    return Warp(
        width=width * (1 - 0.2 * blunt),
        thickness=thickness * (1 - 0.2 * blunt),
        bluntness=blunt * np.array([1 - width / 2, rng.uniform(0.6, 1), rng.uniform(0, 1)]),
        girth=np.stack(
            [series(0, 1.4, 0.9, 0.7, 0.5) * family.girth, series(0, 0.12, 0.12, 0.1, 0.08)]
        ),
        wedge=rng.normal() * 0.25 * wild,
        relief=waves(6, 2.5, [0.15, 0.25 * min(thickness + 0.04, 0.2)]),
        outline=waves(6, 2.0, [0.07, 0.13]),
        cupping=series(1, 0.6, 0.4, 0.2, 0) * family.cupping,
        turning=np.stack(turning),
        noise=np.vstack([waves(8, 4, [0.025] * 3), waves(12, 11, [min(0.009, thickness / 8)] * 3)]),
        lobes=np.column_stack(
            [sites, radii, rng.normal(size=(lobe_count, 3)) * radii * 0.5 * wild]
        ),
        wrap=(rng.normal() * family.wobble, rng.uniform(*family.wrap)),
        stretch=rng.uniform(1, 1.7),
    )


def with_staircase(mesh: Mesh, rng: np.random.Generator) -> Mesh:
    """The mesh with the terraces that smoothed voxels of a random size and direction leave."""
    axes = Rotation.from_quat(rng.normal(size=4)).as_matrix()
    voxel = rng.uniform(0.04, 0.14, 3)
    strength = max(rng.uniform(-0.3, 0.5), 0)
    phase = 2 * np.pi * (mesh.vertices @ axes) / voxel
    return Mesh(
        mesh.vertices - (strength * voxel / (2 * np.pi) * np.sin(phase)) @ axes.T, mesh.faces
    )


def random_shape(
    rng: np.random.Generator, grid: Grid, family: str = "anatomy"
) -> tuple[Mesh, Array]:
    """A surface and its control points, both in its canonical pose.

    The "paper" family keeps its one pose.
    """
    if family == "paper":
        return paper_shape(rng, unit_sphere(4), grid)
    if family == "anatomy":
        family = str(rng.choice(list(FAMILIES), p=[kind.share for kind in FAMILIES.values()]))
    while True:
        warp = random_warp(rng, FAMILIES[family])
        if warp.folds() or warp.meets_itself():
            continue
        mesh = with_staircase(warp.mesh(), rng)
        pose = Pose.of(mesh)
        control_points = pose.to_local(warp.control_points(grid))
        # Nothing in a wide shape shows which way its spine ran, so it must follow the longest axis.
        spine = unit(control_points[-grid.lines] - control_points[-grid.lines // 2])
        if warp.width < 0.45 or abs(spine[0]) > 0.94:
            return pose.local_mesh(mesh), control_points
