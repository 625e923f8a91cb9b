"""Meshes of the generated bone, in which every vertex's true place is known."""

from functools import cache

import numpy as np

import skeletal_learning as sl
from shapes import moved, write_mesh
from skeletal_learning.geometry.contour import zero_surface
from skeletal_learning.geometry.distance import ClosestPoints
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.sample_bone import Bone, distances
from studies import write_table

STEP, CORNER = 1.3, np.array([-30.2, -45.1, -12.3])
MIRROR = np.diag([-1.0, 1, 1, 1])


@cache
def built_in():
    nodes = CORNER + STEP * np.moveaxis(np.indices((44, 70, 26)), 0, -1)
    mesh = zero_surface(-distances(nodes))
    return Mesh(CORNER + STEP * mesh.vertices, mesh.faces)


def bone(seed):
    return Bone.drawn(np.random.default_rng(seed))


def bone_mesh(seed, matrix=None, start=None):
    start = start or built_in()
    mesh = Mesh(bone(seed).placed(start.vertices), start.faces)
    return mesh if matrix is None else mesh.transformed(matrix)


def origins(points, seed, matrix=None):
    """Where points of a person's bone are on the built-in one."""
    points = points if matrix is None else moved(points, np.linalg.inv(matrix))
    points = points @ np.linalg.inv(bone(seed).linear).T
    return points - bone(seed).bend * points[:, 1:2] ** 2 * [0, 0, 1]


def distances_to(mesh, points):
    return ClosestPoints(mesh).distances(points)


def study_of(folder, meshes, options=(), **columns):
    """A study of the meshes, whose IDs are b0, b1 and so on."""
    folder.mkdir(exist_ok=True)
    paths = [write_mesh(folder / f"b{row}.vtk", mesh).name for row, mesh in enumerate(meshes)]
    table = write_table(folder / "cases.csv", ["path", *columns], *zip(paths, *columns.values()))
    options = {"representation": "surface", "jobs": 1, **dict(options)}
    return sl.fit_cohort(table, folder / "study", **options)
