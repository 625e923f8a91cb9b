"""Studies of surfaces: landmark error and time beside two peers, a known finding, and memory."""

import tempfile
import time
from pathlib import Path

import meshmonk
import numpy as np
import pandas as pd
from common import arguments, table, watched
from pycpd import DeformableRegistration
from scipy.interpolate import RBFInterpolator

import skeletal_learning as sl
from bones import bone_mesh
from shapes import motion, moved, write_mesh
from skeletal_learning.carrying.landmarks import Anchors
from skeletal_learning.geometry.distance import ClosestPoints
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.sampling import farthest_points
from skeletal_learning.io.markups import Landmarks
from skeletal_learning.surface.loading import load_surface
from studies import write_table

args = arguments(__doc__, largest=1000)
PEER_SIZE = 60  # the root mean square radius, about that of the faces that MeshMonk is tuned for
DRIFTING_POINTS = 1000
ALPACAS_SIZE = 25  # the longest side of a shape's box, as ALPACA scales it for drift


def landmark_error(fits, landmarks):
    """Each case's landmarks are predicted by the median of the other cases', carried onto it."""
    names = list(map(str, range(landmarks.shape[1])))
    feet = [ClosestPoints(fit)(marks)[0] for fit, marks in zip(fits, landmarks)]
    anchors = [Anchors(Landmarks(names, marks), fit, 1) for marks, fit in zip(feet, fits)]
    found = np.array([[each.on(fit.vertices) for each in anchors] for fit in fits])
    others = [np.median(np.delete(marks, row, 0), axis=0) for row, marks in enumerate(found)]
    return float(np.linalg.norm(others - landmarks, axis=2).mean())


def by_meshmonk(template, case):
    def features(mesh):
        return np.hstack([PEER_SIZE * mesh.vertices, mesh.vertex_normals]).astype("f4")

    fitted = meshmonk.pyramid_register(
        floating_features=features(template),
        target_features=features(case),
        floating_faces=template.faces.astype("i4"),
        target_faces=case.faces.astype("i4"),
    )
    return fitted.aligned_vertices / PEER_SIZE


def by_drift(template, case):
    """Coherent point drift on even samples, whose motion a thin-plate spline spreads."""
    scale = ALPACAS_SIZE / np.ptp(case.vertices, axis=0).max()
    source, target = (
        scale * mesh.vertices[farthest_points(mesh.vertices, DRIFTING_POINTS)]
        for mesh in (template, case)
    )
    drifted = DeformableRegistration(X=target, Y=source, alpha=2, beta=2).register()[0]
    return RBFInterpolator(source, drifted)(scale * template.vertices) / scale


def peer_figures(register, inputs, typical, landmarks):
    """It gets our poses, at one size, and the most typical case as its template."""
    sizes = [np.sqrt(mesh.vertices.var(0).sum()) for mesh in inputs]
    units = [
        Mesh((mesh.vertices - mesh.vertices.mean(0)) / size, mesh.faces)
        for mesh, size in zip(inputs, sizes)
    ]
    start = time.process_time()
    fits = [register(units[typical], case) for case in units]
    seconds = (time.process_time() - start) / len(fits)
    landed = [
        Mesh(ClosestPoints(mesh)(size * fit + mesh.vertices.mean(0))[0], inputs[typical].faces)
        for fit, size, mesh in zip(fits, sizes, inputs)
    ]
    return landmark_error(landed, landmarks), seconds


def accuracy(scratch):
    for name in ("hips", "femurs", "teeth", "skulls"):
        folder = args.data / "forms" / name
        options = "--representation", "surface", "--jobs", 1
        seconds = watched("cohort", folder / "cases.csv", *options, "-o", scratch / name)[0]
        results = sl.load(scratch / name).included
        marks = pd.read_csv(folder / "landmarks.csv", index_col="id")[["x", "y", "z"]]
        landmarks = np.array(
            [moved(marks.loc[each.case.id].to_numpy(), each.matrix) for each in results]
        )
        inputs = [
            load_surface(each.case.path, whole=True, unclosed=True).mesh.transformed(each.matrix)
            for each in results
        ]
        typical = np.argmin([each.distance_to_mean_mm for each in results])
        yield (
            f"{len(results)} {name}",
            landmark_error([each.aligned.boundary for each in results], landmarks),
            seconds / len(results),
            *peer_figures(by_meshmonk, inputs, typical, landmarks),
            *peer_figures(by_drift, inputs, typical, landmarks),
        )


def memory(scratch):
    lines = [
        [write_mesh(scratch / f"{seed}.vtk", bone_mesh(seed, motion(seed))), "ab"[seed % 2]]
        for seed in range(args.largest)
    ]
    cases = write_table(scratch / "cases.csv", ["path", "group"], *lines)
    yield "cohort", *watched("cohort", cases, "-o", scratch / "large")
    questions = "--formula", "group", "--classify", "group"
    yield "stats", *watched("stats", scratch / "large", *questions, "-o", scratch / "finding")
    print(f"\n{args.largest} cases of {len(sl.load(scratch / 'large').mean)} vertices")


meshmonk.set_log_level("silent")
with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    header = ["Shapes", "Our error", "CPU s", "MeshMonk's", "CPU s", "Drift's", "CPU s"]
    table(header, accuracy(scratch))
    sl.fit_cohort(args.data / "forms/hips/cases.csv", scratch / "scaled", scale=True)
    for study in (scratch / "hips", scratch / "scaled"):
        print(study.name, sl.analyse(study, "sex"), flush=True)
    table(["Command", "CPU s", "Largest process, MB"], memory(scratch))
