"""TFCE beside the maximum statistic and MNE, and norms on new people, for the real hippocampi."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import arguments, epilepsy_table, table, timed
from mne.stats import permutation_cluster_test, ttest_ind_no_p
from scipy import sparse

import skeletal_learning as sl
from skeletal_learning.parallel.threads import one_thread
from studies import write_table

data = arguments(__doc__).data
rng = np.random.default_rng(0)
DRAWS = 20
LOCAL = 10  # controls


def extent(scratch):
    study = sl.fit_cohort(epilepsy_table(data, scratch), scratch / "study")
    ids = np.array(study.data.ids)
    is_ill = np.array([result.case.group == "epilepsy" for result in study.included])
    drawn = [
        [*rng.choice(ids[~is_ill], 20, False), *rng.choice(ids[is_ill], 20, False)]
        for _ in range(DRAWS)
    ]
    columns = {
        f"draw{number}": np.where(np.isin(ids, own), "in", "out")
        for number, own in enumerate(drawn)
    }
    draws = write_table(scratch / "draws.csv", ["id", *columns], *zip(ids, *columns.values()))
    for correction in ("max", "tfce"):

        def tested(column, permutations=5000):
            options = {"correction": correction, "permutations": permutations}
            return sl.analyse(study, "group", table=draws, where=f"{column}=in", **options)

        share = np.mean([tested(column, 499).share("thickness") for column in columns])
        yield correction, 100 * share, timed(lambda: tested("draw0"), 3)[2] / 2
    values = study.data.boundary_thickness.values[[study.data.rows[own] for own in drawn[0]]]
    edges = study.data.boundary_thickness.neighbours
    adjacency = sparse.coo_matrix((np.ones(len(edges)), edges.T), (values.shape[1],) * 2)
    settings = {"threshold": {"start": 0, "step": 0.2, "e_power": 1}, "stat_fun": ttest_ind_no_p}
    peer = timed(
        lambda: permutation_cluster_test(
            [values[:20], values[20:]],
            n_permutations=500,
            adjacency=adjacency,
            verbose="error",
            **settings,
        )
    )
    yield "MNE's TFCE", "", 10 * peer[2]


def found(cases):
    scores = [
        [
            case.centiles["volume_mm3"].centile <= 5,
            case.loss_p <= 0.05,
            case.map_p <= 0.05,
            case.probability > 0.5,
        ]
        for case in cases
    ]
    return 100 * np.array(scores, dtype=float)


def people(scratch):
    """Each third of the cases is assessed against norms from the rest."""
    rates = {}
    for third in range(3):
        folder, is_new = scratch / f"third{third}", np.arange(277) % 3 == third
        study = sl.fit_cohort(epilepsy_table(data, folder, ~is_new), folder / "study")
        norms = sl.make_norms(study, controls="group=control", classify="group")
        same, other = (
            epilepsy_table(data, folder / name, is_new, inward)
            for name, inward in (("same", 0), ("other", 0.2))
        )
        listed = pd.read_csv(other)
        local = [
            Path(path).stem
            for path in rng.choice(listed.path[listed.group == "control"], LOCAL, False)
        ]
        moved = sl.recalibrate(norms, other, controls="id=" + ",".join(local))
        settings = {
            "The same site": (same, norms),
            "0.2 mm further in": (other, norms),
            "and recalibrated": (other, moved),
        }
        for name, (scans, own) in settings.items():
            for case in sl.assess(scans, own).cases.values():
                if not (own is moved and case.result.case.id in local):
                    rates.setdefault((name, case.result.case.group), []).append(case)
    for (name, group), cases in rates.items():
        assessed = [case for case in cases if not case.why_not]
        yield name, f"{len(assessed)} of {len(cases)} {group}", *found(assessed).mean(0)


with tempfile.TemporaryDirectory() as name:
    with one_thread():
        table(["Correction", "Surface marked, %", "CPU s a map"], extent(Path(name)))
    table(["Scans", "Cases", "Volume", "Loss", "Outline", "Classifier"], people(Path(name)))
