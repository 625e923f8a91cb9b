"""The statistics on arrays, against other libraries, textbook values and simulation."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests

from skeletal_learning.stats import classification
from skeletal_learning.stats.components import principal_components
from skeletal_learning.stats.features import EuclideanFeatures
from skeletal_learning.stats.fields import Field
from skeletal_learning.stats.flipping import benjamini_hochberg, sign_flips
from skeletal_learning.stats.flipping import tested_together as together
from skeletal_learning.stats.linear import Design
from skeletal_learning.stats.reliability import agreement
from skeletal_learning.stats.subjects import Subjects


def design_of(tested, nuisance=(), subjects=None):
    tested = np.column_stack([tested]).astype(float)
    subjects = np.arange(len(tested)) if subjects is None else subjects
    return Design(
        tested, np.column_stack([np.ones(len(tested)), *nuisance]), Subjects(subjects, subjects)
    )


def fitted(values, *design, flips=199, seed=0, **more):
    design = design_of(*design, **more)
    signs = sign_flips(design.subjects.of_row.max() + 1, flips, seed)
    return together([(design, Field(np.column_stack([values])))], signs)[0]


def test_effect_t_and_f_are_those_of_least_squares():
    rng = np.random.default_rng(0)
    x, z, values = rng.normal(size=(30, 2)), rng.normal(size=30), rng.normal(size=(30, 3))
    one, both = fitted(values, x[:, 0], [x[:, 1], z]), fitted(values, x, [z])
    for point in range(3):
        fit = sm.OLS(values[:, point], np.column_stack([x, z, np.ones(30)])).fit()
        assert (one.effect[point], one.t[point]) == pytest.approx((fit.params[0], fit.tvalues[0]))
        assert both.effect[:, point] == pytest.approx(fit.params[:2])
        assert both.t[:, point] == pytest.approx(fit.tvalues[:2])
        assert both.f[point] == pytest.approx(float(fit.f_test(np.eye(4)[:2]).fvalue))


def test_the_interval_of_two_groups_has_welchs_error_and_satterthwaites_freedom():
    values, group = np.random.default_rng(1).normal(size=25), np.arange(25) < 7
    found = fitted(values, group).at(0)
    error = np.sqrt(values[group].var(ddof=1) / 7 + values[~group].var(ddof=1) / 18)
    freedom = (1 / 7 + 1 / 18) ** 2 / (1 / 7**2 / 6 + 1 / 18**2 / 17)
    assert (found.low, found.high) == pytest.approx(
        stats.t.interval(0.95, freedom, found.effect, error)
    )


def test_pairs_give_the_paired_t_test_and_its_exact_p():
    rng = np.random.default_rng(2)
    before = 5 * rng.normal(size=9)
    after = before + rng.normal(0.7, 1, 9)
    found = fitted(
        np.r_[before, after], np.repeat([0, 1], 9), subjects=np.tile(np.arange(9), 2), flips=5000
    ).at(0)
    paired = stats.ttest_rel(after, before)
    assert (found.t, found.f) == pytest.approx((paired.statistic, paired.statistic**2))
    assert (found.low, found.high) == pytest.approx(tuple(paired.confidence_interval()))
    exact = stats.permutation_test([after - before], np.mean, permutation_type="samples")
    assert found.p == found.p_uncorrected == pytest.approx(exact.pvalue)


def test_groups_of_subjects_give_welchs_t_of_their_means():
    rng = np.random.default_rng(3)
    values, group = rng.normal(size=(20, 1)) + rng.normal(size=(20, 3)), np.arange(20) < 8
    found = fitted(values.ravel(), group.repeat(3), subjects=np.arange(20).repeat(3))
    welch = stats.ttest_ind(values[group].mean(1), values[~group].mean(1), equal_var=False)
    assert found.t[0] == pytest.approx(welch.statistic)


def test_unbalanced_visits_give_a_mixed_models_slope_and_not_the_dropouts():
    rng = np.random.default_rng(4)
    sizes = np.sort(rng.normal(0, 3, 60))
    subjects = np.repeat(np.arange(60), 1 + np.arange(60) // 15)
    time = np.concatenate([np.arange(count) for count in np.bincount(subjects)])
    values = sizes[subjects] - 0.5 * time + rng.normal(0, 0.3, len(time))
    mixed = sm.MixedLM(values, sm.add_constant(time), subjects).fit()
    assert np.polyfit(time, values, 1)[0] > 0
    assert fitted(values, time, subjects=subjects).effect[0] == pytest.approx(
        mixed.params[1], abs=0.01
    )


def test_p_is_that_of_fitting_every_flip_again():
    rng = np.random.default_rng(5)
    x, z = rng.normal(size=(2, 16))
    weights, basis = rng.normal(size=(16, 3)) + 0.6 * x[:, None], rng.normal(size=(3, 5))
    signs = sign_flips(16, 59, 0)
    found = together([(design_of(x, [z]), Field(weights, basis))], signs)[0]
    columns = np.column_stack([x, z, np.ones(16)])
    residuals = [sm.OLS(values, columns[:, 1:]).fit().resid for values in (weights @ basis).T]
    t = np.abs(
        [
            [sm.OLS(flip * own, columns).fit(cov_type="HC2").tvalues[0] for own in residuals]
            for flip in signs
        ]
    )
    assert found.p_uncorrected == pytest.approx((t >= t[0]).mean(0))
    assert found.p == pytest.approx((t.max(1)[:, None] >= t[0]).mean(0))
    assert found.p_fdr == pytest.approx(multipletests(found.p_uncorrected, method="fdr_bh")[1])
    assert (found.p > found.p_uncorrected).any()


def test_structures_tested_together_are_corrected_as_one_map():
    rng = np.random.default_rng(6)
    x = rng.normal(size=24)
    values, signs = rng.normal(size=(24, 8)) + 0.5 * x[:, None], sign_flips(24, 199, 0)
    (whole,) = together([(design_of(x), Field(values))], signs)
    halves = together([(design_of(x), Field(half)) for half in np.hsplit(values, [3])], signs)
    for name in ("p", "p_fdr"):
        assert np.concatenate([getattr(half, name) for half in halves]) == pytest.approx(
            getattr(whole, name)
        )


def test_false_discovery_rates_are_statsmodels():
    p = np.random.default_rng(7).random(50) ** 3
    assert benjamini_hochberg(p) == pytest.approx(multipletests(p, method="fdr_bh")[1])


def test_a_point_that_a_covariate_explains_wholly_gives_no_evidence():
    x, z = np.random.default_rng(8).normal(size=(2, 20))
    found = fitted(np.column_stack([3 * z + 1, np.zeros(20)]), x, [z])
    assert (found.t.tolist(), found.p.tolist()) == ([0, 0], [1, 1])


def visits(rng):
    subjects = np.repeat(np.arange(36), rng.integers(1, 5, 36))
    time = np.concatenate([np.arange(count) for count in np.bincount(subjects)])
    group = subjects % 3 == 0
    size, slope = rng.normal(size=(2, 36, 12))[:, subjects]
    return (
        3 * size + slope * time[:, None] / 2 + rng.normal(size=size.shape) / 2,
        time,
        group,
        subjects,
    )


def null_study(kind, rng):
    """Values, the tested column, the nuisance and the subjects, with no true effect of that column."""
    if kind == "unequal variances":
        group = np.arange(48) < 12
        return (
            rng.normal(size=(48, 12)) * (1 + 2 * group)[:, None],
            group,
            [rng.normal(size=48)],
            None,
        )
    if kind == "three groups":
        return rng.exponential(size=(36, 12)), np.eye(3)[np.arange(36) % 3, 1:], [], None
    if kind == "confounded":
        age = rng.normal(size=40)
        return 2 * age[:, None] + rng.normal(size=(40, 12)), age + rng.normal(size=40), [age], None
    if kind in ("sides", "groups of pairs"):
        subjects, side = np.divmod(np.arange(40), 2)
        values = 2 * rng.normal(size=(20, 12))[subjects] + rng.normal(size=(40, 12))
        return (
            (values, side, [], subjects)
            if kind == "sides"
            else (values, subjects < 8, [side], subjects)
        )
    values, time, group, subjects = visits(rng)
    if kind == "time":
        return values, time, [group], subjects
    return values - time[:, None], group * time, [group, time], subjects


@pytest.mark.parametrize(
    "kind",
    [
        "unequal variances",
        "three groups",
        "confounded",
        "sides",
        "groups of pairs",
        "time",
        "group by time",
    ],
)
def test_each_design_keeps_its_error_rate_and_its_intervals_cover(kind):
    rng, alarms, misses = np.random.default_rng(9), [], []
    for seed in range(250):
        values, tested, nuisance, subjects = null_study(kind, rng)
        found = fitted(values, tested, nuisance, subjects=subjects, flips=99, seed=seed)
        alarms.append(found.p.min() <= 0.05)
        misses.append(np.mean(found.low * found.high > 0))
    assert 0.015 <= np.mean(alarms) <= 0.085
    assert 0.03 <= np.mean(misses) <= 0.07


def test_the_icc_of_shrout_and_fleisss_example():
    ratings = np.array(
        [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    )
    found = agreement(ratings.ravel().astype(float), np.arange(6).repeat(4))
    assert (found.icc, found.low, found.high) == pytest.approx((0.17, -0.13, 0.72), abs=0.005)
    assert found.error**2 == pytest.approx(6.26, abs=0.005)


def test_the_icc_of_unequal_numbers_of_scans_is_the_share_of_variance():
    rng = np.random.default_rng(10)
    series = np.repeat(np.arange(3000), rng.choice([2, 7], 3000))
    values = 2 * rng.normal(size=3000)[series] + rng.normal(size=len(series))
    assert agreement(values, series).icc == pytest.approx(4 / 5, abs=0.01)


def test_the_auc_is_mann_and_whitneys_and_the_area_under_the_curve():
    rng = np.random.default_rng(11)
    labels = rng.random(200) < 0.4
    scores = np.round(labels + rng.normal(size=200), 1)
    known = (
        stats.mannwhitneyu(scores[labels], scores[~labels]).statistic
        / labels.sum()
        / (~labels).sum()
    )
    assert classification.auc(scores, labels) == pytest.approx(known)
    false, true = classification.roc_curve(scores, labels)
    assert np.diff(false) @ (true[1:] + true[:-1]) / 2 == pytest.approx(known)
    # DeLong's standard error.
    wins = (np.sign(scores[labels, None] - scores[~labels]) + 1) / 2
    error = np.sqrt(wins.mean(1).var() / labels.sum() + wins.mean(0).var() / (~labels).sum())
    interval = classification.auc_interval(scores, labels, Subjects(*[np.arange(200)] * 2), 0)
    assert interval == pytest.approx((known - 1.96 * error, known + 1.96 * error), abs=0.01)


def test_a_held_out_score_owes_nothing_to_its_subjects_own_labels():
    rng = np.random.default_rng(12)
    subjects = Subjects(*[np.arange(30).repeat(2)] * 2)
    features = rng.normal(size=(30, 80)).repeat(2, 0) + 0.01 * rng.normal(size=(60, 80))
    labels = np.arange(60) < 30
    changed = labels ^ (subjects.of_row == 4)
    scores = classification.held_out_scores(
        features, np.column_stack([labels, changed]), subjects, 0
    )
    assert scores[8:10, 0] == pytest.approx(scores[8:10, 1])
    assert scores[10:, 0] != pytest.approx(scores[10:, 1])
    assert classification.auc(scores[:, 0], labels) < 0.7


def test_the_classifier_nears_the_best_that_is_possible():
    rng = np.random.default_rng(13)
    labels = np.arange(1000) % 2 == 0
    features = rng.normal(size=(1000, 10)) + 0.5 * labels[:, None]
    scores = classification.held_out_scores(
        features, labels[:, None], Subjects(*[np.arange(1000)] * 2), 0
    )
    assert classification.auc(scores[:, 0], labels) == pytest.approx(
        stats.norm.cdf(0.5 * 5**0.5), abs=0.025
    )


def test_shuffled_labels_keep_subjects_whole():
    subjects = Subjects(*[np.arange(6).repeat(2)] * 2)
    for labels, sums in (
        (np.arange(12) < 4, [0, 0, 0, 0, 2, 2]),
        (np.arange(12) % 2 == 0, [1] * 6),
    ):
        shuffled = classification.relabellings(labels, subjects, 50, 0)
        assert (shuffled[:, 0] == labels).all()
        assert (np.sort(shuffled.T.reshape(-1, 6, 2).sum(2)) == sums).all()
        assert len(np.unique(shuffled, axis=1).T) > 10


def test_components_are_the_covariances_eigenvectors():
    features = np.random.default_rng(14).normal(size=(40, 4)) * [5, 3, 1, 0.5]
    found = principal_components(features, 3)
    variances = np.linalg.eigvalsh(np.cov(features.T))[::-1]
    assert found.deviations**2 == pytest.approx(variances[:3])
    assert found.explained == pytest.approx(variances[:3] / variances.sum())


def test_a_spokes_features_are_its_log_length_and_its_arc_and_can_be_undone():
    turn = 0.3
    tips = [[np.sin(turn), 0, np.cos(turn)], [-4 * np.sin(turn), 0, 4 * np.cos(turn)]]
    points = np.stack([np.zeros((2, 3)), tips], axis=1)
    space = EuclideanFeatures.of(points, np.array([0]))
    features = space.encode(points)
    assert features[1] == pytest.approx([0, 0, 0, -2 * turn, 0, 2 * np.log(2)])
    assert space.decode(features[1]) == pytest.approx(points[1])
