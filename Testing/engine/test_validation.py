"""Holding out sites, shape against volume, and the size of a new study."""

import numpy as np
import pytest
from pandas import read_csv
from scipy import optimize, stats
from statsmodels.stats.power import TTestIndPower

import skeletal_learning as sl
from designs import design_of, fitted
from skeletal_learning.stats import classification, inference
from skeletal_learning.stats.clusters import Clusters
from skeletal_learning.stats.fields import Field
from skeletal_learning.stats.power import power_curves
from skeletal_learning.stats.roc import TRAINING_INFLATION, Contest


def mann_whitney(scores, labels):
    return stats.mannwhitneyu(scores[labels], scores[~labels])[0] / labels.sum() / (~labels).sum()


def test_each_site_is_scored_by_the_others_alone(people, run, tmp_path):
    arguments = (
        "--classify",
        "group",
        "--validate-by",
        "site",
        "--where",
        "side=left",
        "--permutations",
        99,
    )
    code, said, _ = run("stats", people.folder, *arguments, "-o", tmp_path)
    assert (code, "  in site b, 3 against 8: AUC" in said) == (0, True)
    cases = (
        read_csv(tmp_path / "cases.csv")
        .dropna(subset="class")
        .merge(read_csv(people.folder / "measures.csv"))
    )
    sites = read_csv(tmp_path / "sites.csv", index_col=["site", "features"]).auc
    weights = []
    for name, own in cases.groupby("site"):
        ill = (own.group == "patient").to_numpy()
        means = cases[cases.site != name].groupby("group").volume_mm3.mean()
        by_volume = own.volume_mm3.to_numpy() * np.sign(means.patient - means.control)
        assert sites[name, "volume"] == pytest.approx(mann_whitney(by_volume, ill))
        assert sites[name, "shape"] == pytest.approx(
            mann_whitney(own.held_out_score.to_numpy(), ill)
        )
        weights.append(ill.sum() * (~ill).sum() / len(ill))
    overall = read_csv(tmp_path / "classification.csv", index_col="features").auc
    assert overall["volume"] == pytest.approx(np.average(sites[:, "volume"], weights=weights))
    with pytest.raises(sl.InputError, match="no level of group has both classes"):
        sl.classify(people, "group", validate_by="group")
    with pytest.raises(sl.InputError, match="without site a: 'patient' has 3 subjects"):
        sl.classify(people, "group", validate_by="site", where="site=a,b")


def test_a_subject_of_two_sites_is_not_trained_on_and_shuffles_stay_in_their_site():
    clusters, sites = Clusters(np.array([0, 0, 1, 2])), np.array([0, 1, 1, 0])
    assert [own.tolist() for own, _ in classification.site_folds(clusters, sites)] == [
        [False, False, True, False],
        [False, False, False, True],
    ]
    labels, sites = np.isin(np.arange(12), [0, 6, 7, 8, 9]), np.arange(12) // 6
    shuffled = classification.shuffled_labels(labels, Clusters(np.arange(12)), 30, 0, sites)
    assert (set(shuffled[:6].sum(0)), shuffled[:6].any(1).all()) == ({1}, True)


def test_the_difference_has_delongs_variance():
    rng = np.random.default_rng(0)
    labels = np.arange(300) < 120
    first = rng.normal(size=300) + labels
    second = first + rng.normal(size=300)
    contest = Contest(labels, Clusters(np.arange(300)), [labels | True])
    difference, low, high, p = contest.advantage(first, second)
    wins = 1.0 * (first[labels, None] > first[~labels]) - (second[labels, None] > second[~labels])
    error = np.sqrt(
        TRAINING_INFLATION * (wins.mean(1).var(ddof=1) / 120 + wins.mean(0).var(ddof=1) / 180)
    )
    assert difference == pytest.approx(wins.mean())
    assert (high - low) / 2 == pytest.approx(stats.t.ppf(0.975, 119) * error, rel=0.005)
    assert p == pytest.approx(2 * stats.t.sf(wins.mean() / error, 119), rel=0.02)
    twice = Contest(labels.repeat(2), Clusters(np.arange(300).repeat(2)), [np.ones(600, bool)])
    assert twice.advantage(first.repeat(2), second.repeat(2)) == pytest.approx(
        (difference, low, high, p)
    )


@pytest.mark.parametrize("by_site", [False, True])
@pytest.mark.parametrize("shift", [0, 2])
def test_shape_is_not_called_better_where_volume_holds_all_that_there_is(by_site, shift):
    """The sites differ in shape, and in how many patients they have."""
    rng, rows, sites = np.random.default_rng(0), Clusters(np.arange(48)), np.arange(48) // 16
    labels = np.arange(48) % 16 < np.array([4, 8, 12] if by_site else [8] * 3)[sites]
    strata = [sites == site for site in range(3)] if by_site else [labels | True]
    folds = list(
        classification.site_folds(rows, sites) if by_site else classification.dealt_folds(rows, 0)
    )[:10]
    contest, better, told = Contest(labels, rows, strata), [], []
    for _ in range(150):
        features = rng.normal(size=(48, 8)) + by_site * sites[:, None]
        features[:, 0] += shift * labels
        shape, volume = (
            classification.held_out_scores(own, labels[:, None], np.empty((48, 0)), folds)[:, 0]
            for own in (features, features[:, :1])
        )
        difference, _, _, p = contest.advantage(shape, volume)
        better.append(difference > 0 and p <= 0.05)
        told.append(contest.error(TRAINING_INFLATION).p(contest.auc(shape, labels)) <= 0.05)
    assert np.mean(better) <= 0.04
    assert np.mean(told) > 0.3 if shift else np.mean(told) <= 0.05


def test_the_power_of_a_measure_is_that_of_the_t_test():
    groups = np.arange(30) % 2
    values = np.random.default_rng(0).normal(size=30) + 1.2 * groups
    as_seen, cautious = power_curves(fitted(values, groups), 0.5, 0.05)
    t = stats.ttest_ind(values[1::2], values[::2])[0]
    least = optimize.brentq(lambda own: stats.nct.sf(t, 28, own) - 0.2, 0, t)
    for curve, noncentrality in ((as_seen, t), (cautious, least)):
        size = 0.5 * noncentrality * np.sqrt(4 / 30)
        assert curve.power(80) == pytest.approx(TTestIndPower().power(size, 40, 0.05), abs=1e-3)
        assert curve.needed(0.8) == np.ceil(2 * TTestIndPower().solve_power(size, None, 0.05, 0.8))
    nothing = fitted(np.arange(30) // 2 + 0.1 * groups, groups)
    assert power_curves(nothing, 1, 0.05)[1].needed(0.8) is None


def test_a_plan_for_a_map_has_its_power_though_the_pilots_peak_was_picked():
    rng = np.random.default_rng(0)

    def study(people, effect, null_maps=0):
        groups = np.arange(people) % 2
        values = rng.normal(size=(people, 60)) + effect * np.outer(groups, np.arange(60) < 6)
        part = inference.TermMap(design_of(groups), Field(values), np.eye(1), null_maps=null_maps)
        return inference.tested_maps({"": [part]}, 399 if null_maps else 99, 0)[0][""][0]

    def power(people):
        return np.mean([study(int(people), 0.5).p.min() <= 0.05 for _ in range(100)])

    plans = [
        [curve.needed(0.8) or np.inf for curve in power_curves(study(60, 1, 399), 0.5, 0.05)]
        for _ in range(30)
    ]
    as_seen, cautious = np.median(plans, axis=0)
    assert power(cautious) > 0.8 > power(0.7 * as_seen)
    assert cautious < 2.5 * as_seen
    assert (
        np.mean(
            [power_curves(study(60, 0, 399), 1, 0.05)[1].needed(0.8) is None for _ in range(40)]
        )
        > 0.7
    )


def test_the_command_says_how_many_people_a_new_study_needs(people, run, tmp_path):
    code, said, _ = run(
        "stats",
        people.folder,
        "--formula",
        "group",
        "--where",
        "side=left",
        "--power",
        0.5,
        "--permutations",
        499,
        "-o",
        tmp_path,
    )
    sizes = read_csv(tmp_path / "sample_sizes.csv", index_col=["outcome", "power"])
    needed = sizes.subjects["thickness", 0.8]
    assert (code, f"plan on {needed:.0f} subjects in all for 80 % power for 50 %" in said) == (
        0,
        True,
    )
    assert sizes.subjects_if_as_seen["thickness", 0.8] < needed < sizes.subjects["thickness", 0.9]
    curve = read_csv(tmp_path / "power.csv").query("outcome == 'thickness'")
    assert ((curve.power >= 0.8) == (curve.subjects >= needed)).all()
    assert (
        "needs a formula"
        in run("stats", people.folder, "--classify", "group", "--power", 1, "-o", tmp_path)[2]
    )
