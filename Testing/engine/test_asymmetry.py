"""Each person's left against their right."""

from pathlib import Path

import numpy as np
import pytest
from pandas import read_csv
from scipy import stats

import skeletal_learning as sl
from designs import together
from skeletal_learning.analysis.pairs import partner_rows
from skeletal_learning.stats.clusters import Clusters
from skeletal_learning.stats.fields import Field
from skeletal_learning.stats.linear import Design
from skeletal_learning.surface.selection import Selection
from studies import write_table


@pytest.fixture(scope="module")
def indices(people):
    """Of volume, from the study's own table."""
    volumes = read_csv(people.folder / "measures.csv").pivot(
        index=["subject", "group"], columns="side", values="volume_mm3"
    )
    return (200 * (volumes.left - volumes.right) / (volumes.left + volumes.right)).reset_index(
        level=1, name="index"
    )


def test_the_mean_index_and_its_one_sample_t(people, indices, run, tmp_path):
    code, said, _ = run(
        "stats", people.folder, "--asymmetry", "--where", "group=control", "-o", tmp_path
    )
    assert (code, said[:50]) == (0, "mean asymmetry in 24 pairs whose group is control:")
    controls = indices[indices.group == "control"]["index"]
    table = read_csv(tmp_path / "asymmetry.csv", index_col="subject")
    assert table.volume_asymmetry_percent.to_dict() == pytest.approx(controls.to_dict())
    row = read_csv(tmp_path / "measures.csv", index_col="measure").loc["volume_asymmetry_percent"]
    assert row.effect == pytest.approx(200 * (1 - 1.03**3) / (1 + 1.03**3), abs=1)
    assert row.t == pytest.approx(stats.ttest_1samp(controls, 0)[0], rel=1e-5)
    assert "asymmetry" not in read_csv(people.folder / "measures.csv")


def test_a_one_sided_dent_is_found_against_the_group(people, indices):
    result = sl.analyse(people, "group", asymmetry=True, permutations=199)
    welch = stats.ttest_ind(
        *(indices[indices.group == name]["index"] for name in ("patient", "control")),
        equal_var=False,
    )
    assert result.measures["volume_asymmetry_percent"].robust_t == pytest.approx(welch[0], rel=1e-5)
    thickness = people.data.boundary_thickness.values
    differences = thickness[::2] - thickness[1::2]
    assert result.maps["thickness"].effect == pytest.approx(
        differences[24:].mean(0) - differences[:24].mean(0)
    )
    assert result.maps["thickness"].effect.min() == pytest.approx(-1.6, abs=0.3)
    assert result.global_p == 1 / 200
    assert sl.classify(people, "group", asymmetry=True, permutations=19).auc > 0.99


def test_the_mean_asymmetry_keeps_its_level():
    rng, zeros = np.random.default_rng(0), np.zeros(20, int)
    design = Design(
        np.ones((20, 1)), np.ones((20, 0)), Clusters(np.arange(20) // 2), 1.0 * zeros, zeros
    )
    draws = (rng.normal(size=(10, 5)).repeat(2, 0) + rng.normal(size=(20, 5)) for _ in range(300))
    assert (
        0.015
        <= np.mean([together([(design, Field(own))], 99)[0].p.min() <= 0.05 for own in draws])
        <= 0.08
    )


def test_a_side_that_is_left_out_takes_its_partner_and_a_column_must_agree(people, tmp_path):
    ids = people.data.ids
    lines = [[name, "blurred" * (name == "p003_right"), name.endswith("left")] for name in ids]
    table = write_table(tmp_path / "more.csv", ["id", "exclude", "operated"], *lines)
    sample = sl.analyse(
        people, "age + volume_mm3", asymmetry=True, table=table, permutations=19
    ).sample
    assert sample.left_out == {
        "p003_left": "p003_right is left out",
        "p003_right": "excluded: blurred",
    }
    assert [name[:4] for name in sample.ids] == [name[:4] for name in sample.rights.ids]
    for column in ("operated", "side"):
        with pytest.raises(sl.InputError, match="one value for both"):
            sl.analyse(people, column, asymmetry=True, table=table)


def test_sides_are_paired_only_within_one_scan():
    def case(name, letter, path="", **cells):
        side = {"l": "left", "r": "right"}[letter]
        return sl.Case(
            Path(path or name + side), Selection(), f"{name}_{side}", side, covariates=cells
        )

    cases = [
        *(case(name, side, subject="a", time=name) for name, side in ("1l", "2r", "1r", "3l")),
        *(case(name, side, subject="b") for name, side in ("xl", "yl", "yr", "xr")),
        *(case(name, side, path="aseg") for name, side in ("ul", "vr")),
        *(case(name, side, subject="c") for name, side in ("pl", "qr", "sr")),
    ]
    assert partner_rows(cases) == {0: 2, 4: 7, 5: 6, 8: 9}
