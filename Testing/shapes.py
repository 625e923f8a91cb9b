"""Shapes with known answers, and files of them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import skeletal_learning as sl
from skeletal_learning.geometry.arrays import norm
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.polydata import from_polydata, to_polydata
from skeletal_learning.geometry.rays import contains
from skeletal_learning.training.generator import unit_sphere

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PATCH = np.array([0.0, 2.0, 0.0])
needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="real anatomy is not distributed with the project"
)


def sample():
    return from_polydata(sl.sample_shape())


def polydata(mesh):
    return to_polydata(mesh.vertices, mesh.faces)


def ellipsoid(axes, centre=(0, 0, 0), density=6):
    sphere = unit_sphere(density)
    return Mesh(sphere.vertices * axes + centre, sphere.faces)


def box(size=(2, 2, 2)):
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * size
    quads = np.array(
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    )
    return Mesh(corners, np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]]))


def torus(major=12.0, minor=4.0, around=96, across=40):
    u, v = np.meshgrid(*(2 * np.pi * np.arange(n) / n for n in (around, across)), indexing="ij")
    ring = major + minor * np.cos(v)
    a = np.arange(around * across).reshape(around, across)
    b, d = np.roll(a, -1, 0), np.roll(a, -1, 1)
    faces = np.stack([a, b, np.roll(b, -1, 1), a, np.roll(b, -1, 1), d], -1).reshape(-1, 3)
    return Mesh(
        np.stack([ring * np.cos(u), ring * np.sin(u), minor * np.sin(v)], -1).reshape(-1, 3), faces
    )


def branching(ends, radius=3.5):
    """Round limbs from the origin to each end."""
    from skeletal_learning.surface.labelmaps import mask_surface

    reach = int(np.abs(ends).max() + radius + 2)
    points = np.moveaxis(np.indices((2 * reach,) * 3), 0, -1) - reach
    limbs = [
        norm(points - np.clip(points @ end / (end @ end), 0, 1)[..., None] * end)
        for end in np.array(ends, float)
    ]
    return mask_surface(np.min(limbs, axis=0) < radius)


def joined(*meshes):
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts)]
    return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))


def motion(seed, scale=1.0, mirror=False):
    matrix = np.eye(4)
    matrix[:3, :3] = (
        scale * Rotation.random(random_state=seed).as_matrix() * [-1 if mirror else 1, 1, 1]
    )
    matrix[:3, 3] = scale * np.random.default_rng(seed).uniform(-100, 100, 3)
    return matrix


def moved(points, matrix):
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def remeshed(mesh, seed=0):
    """The same surface with half of its faces split in three."""
    faces = np.random.default_rng(seed).permutation(mesh.faces)
    split, kept = np.array_split(faces, 2)
    middles = len(mesh.vertices) + np.arange(len(split))
    fans = [np.column_stack([split[:, i], split[:, (i + 1) % 3], middles]) for i in range(3)]
    return Mesh(
        np.concatenate([mesh.vertices, mesh.vertices[split].mean(1)]), np.concatenate([kept, *fans])
    )


def voxelised(mesh, axes=None, margin=2.3):
    """A mask of the mesh and its voxel-to-world matrix, on a grid whose voxel edges are the columns of `axes`."""
    matrix = np.eye(4)
    matrix[:3, :3] = np.eye(3) if axes is None else axes
    local = mesh.transformed(np.linalg.inv(matrix))
    low = local.vertices.min(0) - margin
    size = np.ceil(local.vertices.max(0) + margin - low).astype(int) + 1
    matrix[:3, 3] = matrix[:3, :3] @ low
    return contains(local, np.indices(size).reshape(3, -1).T + low).reshape(size), matrix


def write_nifti(path, voxels, to_lps):
    import nibabel

    voxels = voxels.astype(np.uint8) if voxels.dtype == bool else voxels
    nibabel.save(nibabel.Nifti1Image(voxels, np.diag([-1, -1, 1, 1]) @ to_lps), path)
    return path


def write_nrrd(path, voxels, to_lps, **fields):
    import nrrd

    directions = np.vstack([np.full((voxels.ndim - 3, 3), np.nan), to_lps[:3, :3].T])
    header = {
        "space": "left-posterior-superior",
        "space directions": directions,
        "space origin": to_lps[:3, 3],
    }
    nrrd.write(str(path), voxels.astype(np.uint8), {**header, **fields})
    return path


def write_mesh(path, mesh):
    from skeletal_learning.io.mesh_files import write_polydata

    write_polydata(path, polydata(mesh))
    return path


def subject(seed, thinning=0.0):
    """The sample shape, varied a little in size, thickness and bend. `thinning` takes that many mm off one patch."""
    mesh, rng = sample(), np.random.default_rng(seed)
    patch = np.clip(1.6 - (norm(mesh.vertices - PATCH) / 7) ** 2, 0, 1)
    vertices = mesh.vertices - (thinning / 2 * patch)[:, None] * mesh.vertex_normals
    for _ in range(3):
        vertices = (
            vertices
            + np.sin(vertices @ rng.normal(size=3) / 18 + rng.uniform(0, 6))[:, None]
            * rng.normal(size=3)
            * 0.4
        )
    return Mesh(vertices * rng.normal(1, 0.01), mesh.faces)


def save_unusual_srep(path):
    """Beside a shape, an s-rep with a narrower sheet than our fits have: only following it lowers fine-tuning's error."""
    srep = sl.fit_srep(path)
    narrowed = replace(srep, bases=(srep.bases + srep.bases[:, :1]) / 2, quality=None)
    narrowed.save(path.with_name(path.name.split(".")[0] + ".srep.json"))


def gap(a, b):
    return norm(a - b).mean()
