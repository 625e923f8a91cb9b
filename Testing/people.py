"""People with two sides, of whom the patients have a dent on the left."""

import numpy as np

import skeletal_learning as sl
from bones import MIRROR
from shapes import sample, subject, write_mesh
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.sample import dent_depths
from studies import write_table

CONTROLS, PATIENTS = 24, 10
DEPTH = 1.6  # mm
HEADER = ["id", "path", "subject", "side", "group", "age", "sex", "site"]


def shape_of(number, side, is_patient=False, inward=0.0):
    """The right side is the left's mirror image, and about 3 % larger each way."""
    mesh = subject(number)
    random = np.random.default_rng([number, side == "left"])
    depths = inward + (is_patient and side == "left") * DEPTH * dent_depths() / dent_depths().max()
    vertices = mesh.vertices - depths[:, None] * mesh.vertex_normals
    mesh = Mesh(vertices * random.normal(1, 0.01, 3), sample().faces)
    return mesh if side == "left" else mesh.transformed(MIRROR @ np.diag([1.03, 1.03, 1.03, 1]))


def rows_of(folder, numbers, is_patient=False, sides=("left", "right"), inward=0.0):
    for number in numbers:
        for side in sides:
            name = f"p{number:03}_{side}"
            path = write_mesh(folder / f"{name}.vtk", shape_of(number, side, is_patient, inward))
            group = "patient" if is_patient else "control"
            sex, site = ("M", "female", "male", "F")[number % 4], "abc"[number % 3]
            yield [name, path, f"person{number}", side, group, 50 + number * 7 % 30, sex, site]


def people_study(folder):
    controls = rows_of(folder, range(CONTROLS))
    patients = rows_of(folder, range(CONTROLS, CONTROLS + PATIENTS), is_patient=True)
    table = write_table(folder / "cases.csv", HEADER, *controls, *patients)
    return sl.fit_cohort(table, folder / "study", jobs=1)
