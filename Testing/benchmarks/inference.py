"""The statistics on real hippocampi with and without epilepsy, and their time beside nilearn's."""

import tempfile
from pathlib import Path

import numpy as np
from common import arguments, table, timed
from nilearn.mass_univariate import permuted_ols

import skeletal_learning as sl
from shapes import write_mesh
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.parallel.threads import one_thread
from studies import write_table

data = np.load(arguments(__doc__).data / "epilepsy/hippocampi.npz")
rng = np.random.default_rng(0)


def rows(scratch):
    lines = [
        [
            write_mesh(scratch / f"{index:03}.vtk", Mesh(vertices, data["faces"].astype(int))),
            ("control", "epilepsy")[int(diseased)],
            rng.normal(),
        ]
        for index, (vertices, diseased) in enumerate(zip(data["vertices"], data["diseased"]))
    ]
    study = sl.fit_cohort(
        write_table(scratch / "cases.csv", ["path", "group", "noise"], *lines), scratch / "study"
    )
    with one_thread():
        result, _, ours = timed(lambda: sl.analyse(study, "group + noise"), 3)
        design = result.model.design
        maps = study.data.displacement.values, study.data.boundary_thickness.values
        theirs = timed(
            lambda: [
                permuted_ols(design.tested, values, design.nuisance[:, 1:], n_perm=5000)
                for values in maps
            ]
        )[2]
    told = sl.classify(study, "group")
    yield "Cases", len(result.sample.ids)
    yield from (
        (f"Surface where {name} differs, %", 100 * result.share(name)) for name in result.maps
    )
    yield from (("Held-out AUC", told.auc), ("By volume alone", told.volume_auc))
    yield from (
        ("CPU s for 5,000 permutations of both maps", ours),
        ("nilearn's `permuted_ols`", theirs),
    )


with tempfile.TemporaryDirectory() as name:
    table(["", ""], rows(Path(name)))
