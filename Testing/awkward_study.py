"""A study with all that a clean one lacks, and with known answers.

Eighteen people in three groups have both sides, the right a fifth larger. They are scanned two or
three times, and `time` is their age. The older are smaller. Only left sides change, and only in
group c. That group is also thinner, with a dent in the lateral edge and a thin patch, on both
sides.
"""

import numpy as np

from shapes import PATCH, sample, write_mesh
from skeletal_learning.geometry.arrays import norm
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.spaces import affine
from studies import write_table

PEOPLE = 18
YEARS = {"x": 2.5, "y": 0.0, "z": 1.0}  # by the visit's name, so the IDs are out of order
SHRINKING = 0.02  # of each length, in a year
DENT = sample().vertices[np.argmax(sample().vertices[:, 0] - np.abs(sample().vertices[:, 1] + 9))]
EXCLUDED = "p04_left_x"
NO_SCORE = "p01"


def group(person):
    return "abc"[person % 3]


def first_age(person):
    return 50 + 7 * person % 31


def shape(person, side, visit):
    mesh = sample()
    is_ill = group(person) == "c"
    dent = 1.6 * np.exp(-(norm(mesh.vertices - DENT) ** 2) / 30)
    patch = 0.7 * np.clip(1.6 - (norm(mesh.vertices - PATCH - [0, 7, 0]) / 5) ** 2, 0, 1)
    waves = np.random.default_rng([person, side == "left", ord(visit)]).normal(size=(3, 8)) / 3
    depths = is_ill * (dent + patch) + 0.02 * np.sin(mesh.vertices @ waves).sum(1)
    sizes = np.random.default_rng(person).normal(1, [0.02, 0.02, 0.03])
    sizes *= 1 - 0.003 * (first_age(person) - 65)
    sizes[2] *= 1 - 0.15 * is_ill
    sizes *= 1 - SHRINKING * YEARS[visit] * is_ill if side == "left" else [-1.2, 1.2, 1.2]
    placed = affine(np.diag(sizes), [30 if side == "left" else -30, 0, 0])
    return Mesh(mesh.vertices - depths[:, None] * mesh.vertex_normals, mesh.faces).transformed(
        placed
    )


def scans():
    """Each case's ID, person, side and visit. Every fifth person missed the middle visit."""
    return [
        (f"p{person:02}_{side}_{visit}", person, side, visit)
        for person in range(PEOPLE)
        for side in ("left", "right")
        for visit in ("xy" if person % 5 == 0 else "xyz")
    ]


def write(folder):
    """The meshes, cases.csv, and people.csv, which is in another order."""
    rows = [
        [
            write_mesh(folder / f"{name}.vtk", shape(person, side, visit)).name,
            f"p{person:02}",
            side,
            first_age(person) + YEARS[visit],
            "motion" * (name == EXCLUDED),
        ]
        for name, person, side, visit in scans()
    ]
    write_table(folder / "cases.csv", ["path", "subject", "side", "time", "exclude"], *rows[::-1])
    people = [
        [
            f"p{person:02}",
            group(person),
            "yes" if group(person) == "c" else "no",
            "NA" if f"p{person:02}" == NO_SCORE else person**2 % 11,
        ]
        for person in np.random.default_rng(0).permutation(PEOPLE)
    ]
    write_table(folder / "people.csv", ["participant_id", "group", "ill", "score"], *people)
