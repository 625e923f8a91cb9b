"""The statistics on real hippocampi with and without epilepsy, and their time beside nilearn's."""

import tempfile
from pathlib import Path

from common import arguments, epilepsy_table, table, timed
from nilearn.mass_univariate import permuted_ols

import skeletal_learning as sl
from skeletal_learning.parallel.threads import one_thread

data = arguments(__doc__).data


def rows(scratch):
    study = sl.fit_cohort(epilepsy_table(data, scratch), scratch / "study")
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
