"""The shape model of the real hippocampi with and without the refit, and a study's time and memory as it grows."""

import tempfile
from pathlib import Path

import numpy as np
from common import arguments, table, watched
from scipy.spatial import cKDTree

import skeletal_learning as sl
from shapes import motion, subject, write_mesh
from studies import write_table

args = arguments(__doc__, largest=10_000)
MODES = 10


def modes(shapes):
    flat = shapes.reshape(len(shapes), -1)
    _, sizes, directions = np.linalg.svd(flat - flat.mean(0), full_matrices=False)
    return flat.mean(0), sizes / np.sqrt(len(flat) - 1), directions[:MODES]


def distance(a, b):
    return np.linalg.norm(a - b, axis=-1).mean(-1)


def models(scratch):
    for refit in (True, False):
        study = sl.fit_cohort(
            args.data / "hippocampus-labels", scratch / "real", label=(1, 2), refit=refit
        )
        sreps = [each.aligned for each in study.results]
        shapes, surfaces = (
            np.array([each.control_points for each in sreps]),
            [cKDTree(each.boundary.vertices) for each in sreps],
        )
        unexplained = []
        for index, shape in enumerate(shapes):
            mean, _, directions = modes(np.delete(shapes, index, axis=0))
            unexplained.append(
                distance(
                    (mean + directions @ (shape.ravel() - mean) @ directions).reshape(-1, 3), shape
                )
            )
        mean, sizes, directions = modes(shapes)
        drawn = (
            mean + (np.random.default_rng(0).normal(size=(200, MODES)) * sizes[:MODES]) @ directions
        ).reshape(200, -1, 3)
        yield (
            "with the refit" if refit else "without",
            np.sum(sizes**2) / shapes.shape[1],
            100 * np.sum(sizes[:MODES] ** 2) / np.sum(sizes**2),
            np.mean(unexplained),
            np.mean([distance(shapes, each).min() for each in drawn]),
            np.min([tree.query(drawn[:, 61:])[0].mean(1) for tree in surfaces], axis=0).mean(),
        )


def growth(scratch):
    rng, lines = np.random.default_rng(0), []
    for index in range(args.largest + 10):
        path = write_mesh(
            scratch / f"{index}.vtk", subject(index, index % 2 / 10).transformed(motion(index))
        )
        lines.append([path, "ab"[index % 2], rng.uniform(40, 80), rng.choice(["f", "m"]), ""])
    jobs = {
        "a study": args.largest // 50,
        "a large study": args.largest,
        "ten cases more": args.largest + 10,
        "one case excluded": args.largest + 10,
    }
    for name, count in jobs.items():
        study = scratch / ("small" if name == "a study" else "large")
        lines[0][-1] = "motion" if name == "one case excluded" else ""
        cases = write_table(
            scratch / f"{study.name}.csv",
            ["path", "group", "age", "sex", "exclude"],
            *lines[:count],
        )
        seconds, peak = watched("cohort", cases, "-o", study)
        yield name, count, round(seconds), peak, (study / "report.html").stat().st_size / 1e6
    seconds, peak = watched(
        "stats", study, "--formula", "group + age + sex", "-o", scratch / "finding"
    )
    yield (
        "its statistics",
        count,
        round(seconds),
        peak,
        (scratch / "finding/report.html").stat().st_size / 1e6,
    )


with tempfile.TemporaryDirectory() as name:
    header = [
        "Study",
        "Variance, mm2",
        f"In {MODES} modes, %",
        "Generalisation, mm",
        "Specificity, mm",
        "To surfaces, mm",
    ]
    table(header, models(Path(name)))
    table(["Job", "Cases", "CPU s", "Largest process, MB", "Report, MB"], growth(Path(name)))
