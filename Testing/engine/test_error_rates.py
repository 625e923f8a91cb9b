"""How often the statistics raise a false alarm, find a true effect and cover it, by simulation."""

import numpy as np
import pytest
from scipy import stats

from designs import PAIRS_OF_THREE, fitted
from skeletal_learning.stats.classification import _ridge, dealt_folds, held_out_scores
from skeletal_learning.stats.clusters import Clusters
from skeletal_learning.stats.reliability import agreement
from skeletal_learning.stats.roc import TRAINING_INFLATION, Contest, auc

RUNS = 300


def visits(rng):
    subjects = np.repeat(np.arange(36), rng.integers(1, 5, 36))
    time = np.concatenate([np.arange(count) for count in np.bincount(subjects)])
    size, slope = rng.normal(size=(2, 36, 12))[:, subjects]
    values = 3 * size + slope * time[:, None] / 2 + rng.normal(size=size.shape) / 2
    return values, time, subjects % 3 == 0, subjects


def null_study(kind, rng):
    """The arguments of `fitted`, for values on which the tested columns have no effect."""
    if kind == "unequal variances":
        group = np.arange(48) < 12
        values = rng.normal(size=(48, 12)) * (1 + 2 * group)[:, None]
        return (values, group, [rng.normal(size=48)]), {"groups": group}
    if kind.startswith("three"):
        level = np.digitize(np.arange(60), [8, 24])
        if kind == "three skewed groups":
            values = rng.exponential(size=(60, 12))
        else:
            values = rng.normal(size=(60, 12)) * np.array([2, 1, 1])[level, None]
        return (values, np.eye(3)[level, 1:]), {"groups": level, "contrasts": PAIRS_OF_THREE}
    if kind == "confounded":
        age = rng.normal(size=40)
        values = 2 * age[:, None] + rng.normal(size=(40, 12))
        return (values, age + rng.normal(size=40), [age]), {}
    if kind in ("sides", "groups of pairs", "some discordant twins"):
        subjects, side = np.divmod(np.arange(60), 2)
        values = 2 * rng.normal(size=(30, 12))[subjects] + rng.normal(size=(60, 12))
        if kind == "sides":
            return (values, side), {"subjects": subjects, "compared": 0}
        is_discordant = (subjects >= 22) & (kind == "some discordant twins")
        group = np.where(is_discordant, side, subjects < 8)
        return (values, group, [side]), {"subjects": subjects, "compared": ~is_discordant}
    values, time, group, subjects = visits(rng)
    if kind == "time":
        return (values, time, [group]), {"subjects": subjects, "compared": 0}
    more = {"subjects": subjects, "groups": group}
    if kind == "groups at the first visit":
        return (values, group, [time, group * time]), more
    return (values - time[:, None], group * time, [group, time]), {**more, "compared": time}


@pytest.mark.parametrize(
    "kind",
    [
        "unequal variances",
        "three skewed groups",
        "three groups of unequal variance",
        "confounded",
        "sides",
        "groups of pairs",
        "some discordant twins",
        "time",
        "groups at the first visit",
        "group by time",
    ],
)
def test_each_design_keeps_its_error_rate_and_its_intervals_cover(kind):
    rng, alarms, misses = np.random.default_rng(9), [], []
    for seed in range(RUNS):
        arguments, more = null_study(kind, rng)
        found = fitted(*arguments, **more, count=99, seed=seed)
        alarms.append(found.p.min() <= 0.05)
        misses.append(np.any(found.low * found.high > 0))
    assert 0.015 <= np.mean(alarms) <= 0.085
    assert 0.015 <= np.mean(misses) <= 0.085


@pytest.mark.parametrize("spread", [1, 2])
@pytest.mark.parametrize("skew", [0.01, 0.5, 1], ids=["normal", "skew 1.75", "skew 6"])
@pytest.mark.parametrize("points", [1, 50])
def test_ten_skewed_cases_against_a_hundred_raise_few_false_alarms(points, skew, spread):
    rng, group, alarms = np.random.default_rng(0), np.arange(110) < 10, []
    for seed in range(2 * RUNS):
        values = rng.lognormal(0, skew, (110, points)) - np.exp(skew**2 / 2)
        values[group] *= spread
        alarms.append(fitted(values, group, groups=group, count=99, seed=seed).p.min() <= 0.05)
    assert np.mean(alarms) < 0.1


@pytest.mark.parametrize("rows", ["one", "both sides", "change"])
def test_a_large_loss_in_four_patients_is_found(rows):
    rng, is_lost = np.random.default_rng(1), np.arange(500) < 100
    scans = 1 if rows == "one" else 2
    subjects, second = np.divmod(np.arange(104 * scans), scans)
    group = subjects < 4
    affected = group * second if rows == "change" else group
    values = rng.normal(size=(104, 500))[subjects] + 0.1 * rng.normal(size=(len(group), 500))
    values -= 10 * np.outer(affected, is_lost) * (0.1 * 2**0.5 if rows == "change" else 1)
    nuisance, compared = ([group, second], second) if rows == "change" else ([], 1)
    found = fitted(
        values, affected, nuisance, subjects=subjects, compared=compared, groups=group, count=999
    )
    assert np.mean(found.p[is_lost] <= 0.05) >= 0.9
    assert np.mean(found.p[~is_lost] <= 0.05) <= 0.01


def test_a_third_groups_difference_is_no_evidence_about_the_other_two():
    rng, level, alarms = np.random.default_rng(2), np.arange(45) % 3, []
    for seed in range(RUNS):
        values = rng.normal(size=(45, 12)) + 5 * (level == 2)[:, None]
        found = fitted(values, np.eye(3)[level, 1:], contrasts=PAIRS_OF_THREE, count=99, seed=seed)
        assert found.p.max() == found.contrasts[1].p.max() == 0.01
        alarms.append(found.contrasts[0].p.min() <= 0.05)
    assert np.mean(alarms) <= 0.05


def test_a_peaks_effect_is_overstated_and_its_interval_still_covers():
    rng, group, peaks = np.random.default_rng(3), np.arange(40) < 20, []
    for seed in range(RUNS):
        values = rng.normal(size=(40, 50)) + 0.5 * group[:, None]
        found = fitted(values, group, groups=group, count=99, seed=seed)
        peaks.append(found.at(found.robust_f.argmax()))
    assert np.mean([peak.effect for peak in peaks]) > 1
    assert np.mean([peak.low < 0.5 < peak.high for peak in peaks]) >= 0.9


@pytest.mark.parametrize("sizes", [(8, 8), (10, 40)], ids=str)
@pytest.mark.parametrize("distance", [0, 1, 2, 3.5])
@pytest.mark.parametrize("features", [1, 20])
def test_the_aucs_interval_covers_the_auc_in_new_cases(features, distance, sizes):
    """The truth is that of a classifier trained on as many cases, and scored on many new ones."""
    rng, labels = np.random.default_rng(4), np.repeat([True, False], sizes)
    rows, none = Clusters(np.arange(len(labels))), np.empty((len(labels), 0))
    spreads = np.arange(1, features + 1) ** -0.7
    shift = distance * spreads * (np.arange(features) == min(2, features - 1))
    error = Contest(labels, rows, [labels | True]).error(TRAINING_INFLATION if features > 1 else 1)
    intervals, truths = [], []
    for seed in range(RUNS // 2):
        cases = rng.normal(size=(len(labels), features)) * spreads + np.outer(labels, shift)
        scores = held_out_scores(cases, labels[:, None], none, list(dealt_folds(rows, seed)))[:, 0]
        intervals.append(error.interval(auc(scores, labels)))
        weights = _ridge(cases, labels[:, None])[:, 0]
        truths.append(stats.norm.cdf(weights @ shift / np.linalg.norm(weights * spreads) / 2**0.5))
    low, high = np.transpose(intervals)
    assert np.mean((low <= np.mean(truths)) & (np.mean(truths) <= high)) >= 0.9
    assert (high > low + 0.02).all()


def test_the_iccs_interval_covers_when_a_persons_sides_are_alike():
    rng, series = np.random.default_rng(5), np.arange(30).repeat(2)
    people = 2 * rng.normal(size=(15, 1, 1, 4000)) + rng.normal(size=(15, 1, 2, 4000))
    values = (people + 0.2 * rng.normal(size=(15, 2, 2, 4000))).reshape(60, -1)
    true = 4 / (4 + 1 + 0.2**2)
    found, naive = (agreement(values, series, independent) for independent in (15, 30))
    assert np.mean((found.low < true) & (true < found.high)) == pytest.approx(0.95, abs=0.015)
    assert np.mean((naive.low < true) & (true < naive.high)) < 0.87
