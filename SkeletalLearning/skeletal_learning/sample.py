"""The built-in shape, and scans of shapes like it with a planted thinning."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation
from vtkmodules.vtkCommonDataModel import vtkPolyData

from .geometry.arrays import Affine, Points, Scalars, Voxels, norm
from .geometry.mesh import Mesh
from .geometry.polydata import surface_polydata
from .geometry.rays import voxelised
from .geometry.spaces import affine
from .training.generator import Warp

SIZE = 23  # mm: half of the length
WARP = Warp(
    width=0.27,
    thickness=0.15,
    bluntness=np.array([0.6, 0.6, 0.2]),
    girth=np.array([[0, 0.26, 0.1, 0.04, 0], [0, 0.08, 0.1, 0, 0]]),
    wedge=0.12,
    cupping=np.array([0.2, 0.1, 0, 0, 0]),
    turning=np.array([[0.2, 0, 0, 0, 0], [0.15, -0.3, 0, 0, 0], [0.8, 0, 0.3, 0, 0]]),
)
VOXEL = 0.8  # mm
DENT_PLACE = -11  # mm along y: towards the head, which is anterior, and on the upper side
DENT_DEPTH = 0.8  # mm
DENT_RADIUS = 3.5  # mm: the Gaussian's deviation
PEOPLE = 40


def sample_shape() -> vtkPolyData:
    """A generated, bent slab with a thick head and a thin tail, the size of a hippocampus in mm."""
    return surface_polydata(_shape(WARP))


def _shape(warp: Warp) -> Mesh:
    mesh = warp.mesh(5)
    return Mesh(SIZE * (mesh.vertices - mesh.centre), mesh.faces)


def dent_depths() -> Scalars:
    """How far the planted thinning moves each vertex of the built-in shape inward, in mm."""
    vertices: Points = _shape(WARP).vertices
    centre = vertices[np.argmax(vertices[:, 2] - np.abs(vertices[:, 1] - DENT_PLACE))]
    return DENT_DEPTH * np.exp(-(norm(vertices - centre) ** 2) / (2 * DENT_RADIUS**2))


@dataclass(frozen=True, eq=False)
class SampleScan:
    """A generated person's row of the table, their mask, and its matrix to LPS."""

    row: Mapping[str, object]
    mask: Voxels
    matrix: Affine


def sample_scans(people: int = PEOPLE, seed: int = 0) -> Iterator[SampleScan]:
    """Controls and patients in turn.

    All differ, and shrink with age; the patients have the dent.
    """
    random = np.random.default_rng(seed)
    depths = dent_depths()
    for number in range(people):
        is_patient = number % 2
        age = int(random.integers(50, 85))
        own = replace(
            WARP,
            width=WARP.width * random.normal(1, 0.04),
            thickness=WARP.thickness * random.normal(1, 0.04),
            girth=WARP.girth + random.normal(0, 0.015, WARP.girth.shape),
            turning=WARP.turning + random.normal(0, 0.03, WARP.turning.shape),
        )
        shape = _shape(own)
        vertices = shape.vertices - is_patient * depths[:, None] * shape.vertex_normals
        size = random.normal(1 - 0.002 * (age - 65), 0.025)
        pose = Rotation.from_rotvec(random.normal(0, 0.08, 3))
        in_voxels = size * pose.apply(vertices) / VOXEL
        corner = np.floor(in_voxels.min(0)) - 3
        mask = voxelised(Mesh(in_voxels - corner, shape.faces), margin=3)
        row = {
            "subject": f"sub-{number + 1:02}",
            "group": ("control", "patient")[is_patient],
            "age": age,
        }
        yield SampleScan(row, mask, affine(VOXEL * np.eye(3), VOXEL * corner))
