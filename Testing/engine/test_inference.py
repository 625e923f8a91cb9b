"""The statistics on arrays, against other libraries and textbook values."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import sparse, stats
from statsmodels.stats.multitest import multipletests

from designs import PAIRS_OF_THREE, design_of, fitted, together
from skeletal_learning.stats import classification, roc
from skeletal_learning.stats.clusters import Clusters
from skeletal_learning.stats.components import principal_components
from skeletal_learning.stats.fields import Field
from skeletal_learning.stats.inference import benjamini_hochberg
from skeletal_learning.stats.linear import LinearModel
from skeletal_learning.stats.permutation import RearrangedModel
from skeletal_learning.stats.rearrangements import Rearrangements
from skeletal_learning.stats.reliability import agreement
from skeletal_learning.study.sreps.features import EuclideanFeatures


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


def test_two_groups_have_welchs_t_and_are_never_bolder_than_satterthwaite():
    values, group = np.random.default_rng(1).normal(size=25), np.arange(25) < 3
    found = fitted(values - group, group, count=1999).at(0)
    welch = stats.ttest_ind(values[group] - 1, values[~group], equal_var=False)
    freedom = (1 / 3 + 1 / 22) ** 2 / (1 / 3**2 / 2 + 1 / 22**2 / 21)
    error = found.effect / welch.statistic
    assert (found.robust_t, found.robust_f) == pytest.approx((welch.statistic, welch.statistic**2))
    assert (found.low, found.high) == pytest.approx(
        stats.t.interval(0.95, freedom, found.effect, error)
    )
    assert found.p == pytest.approx(2 * stats.t.sf(abs(welch.statistic), freedom))


def test_six_cases_give_the_exact_permutation_p_of_welchs_t():
    values, group = np.array([0.1, 0.9, 1.7, 1.4, 3.1, 3.9]), np.arange(6) < 3

    def welch(a, b):
        return abs(stats.ttest_ind(a, b, equal_var=False).statistic)

    exact = stats.permutation_test([values[group], values[~group]], welch, alternative="greater")
    assert fitted(values, group, count=5000).p[0] == pytest.approx(exact.pvalue)


@pytest.mark.parametrize("seed", [2, 3, 4, 5])
def test_pairs_give_the_paired_t_test_and_the_larger_of_its_p_and_the_exact_one(seed):
    rng = np.random.default_rng(seed)
    before = 5 * rng.normal(size=9)
    after = before + rng.normal(0.7, 1, 9)
    subjects = np.tile(np.arange(9), 2)
    found = fitted(
        np.r_[before, after], np.repeat([0, 1], 9), subjects=subjects, compared=0, count=5000
    ).at(0)
    paired = stats.ttest_rel(after, before)
    assert (found.t, found.f) == pytest.approx((paired.statistic, paired.statistic**2))
    exact = stats.permutation_test(
        [after - before],
        lambda values: abs(stats.ttest_1samp(values, 0).statistic),
        permutation_type="samples",
        alternative="greater",
    )
    assert found.p == found.p_uncorrected == pytest.approx(max(exact.pvalue, paired.pvalue))
    critical = max(np.sort(exact.null_distribution)[-25], stats.t.ppf(0.975, 8))
    margin = critical * found.effect / paired.statistic
    assert (found.low, found.high) == pytest.approx(found.effect + margin * np.r_[-1, 1], abs=1e-3)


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
    assert fitted(values, time, subjects=subjects, compared=0).effect[0] == pytest.approx(
        mixed.params[1], abs=0.01
    )


@pytest.mark.parametrize("rearranging", ["permuting", "flipping"])
def test_p_and_the_interval_are_those_of_fitting_every_rearrangement_again(rearranging):
    rng = np.random.default_rng(5)
    x, z = rng.normal(size=(2, 16))
    weights, basis = rng.normal(size=(16, 3)) + 0.6 * x[:, None], rng.normal(size=(3, 25))
    design = design_of(x, [z], compared=rearranging == "permuting")
    (found,) = together([(design, Field(weights, basis))], 59)
    ways = Rearrangements(np.arange(16), 59, 0)
    if rearranging == "permuting":
        moves = np.eye(16)[np.argsort(ways.orders(slice(None), ways.numbers))]
    else:
        moves = np.eye(16) * ways.signs(slice(None), ways.numbers)[:, None]
    columns = np.column_stack([x, z, np.ones(16)])
    residuals = [sm.OLS(values, columns[:, 1:]).fit().resid for values in (weights @ basis).T]
    fits = [
        [sm.OLS(move @ own, columns).fit(cov_type="HC2") for own in residuals] for move in moves
    ]
    t = np.abs([[fit.tvalues[0] for fit in row] for row in fits])
    hat = columns @ np.linalg.pinv(columns)
    raised = np.linalg.pinv(columns)[0] / np.sqrt(1 - hat.diagonal())
    spectrum = np.linalg.eigvalsh(raised[:, None] * (np.eye(16) - hat) * raised)
    student = 2 * stats.t.sf(t[0], spectrum.sum() ** 2 / np.sum(spectrum**2))
    assert np.abs(found.robust_t) == pytest.approx(t[0])
    assert found.p_uncorrected == pytest.approx(np.maximum((t >= t[0]).mean(0), student))
    assert found.p == pytest.approx(np.maximum((t.max(1)[:, None] >= t[0]).mean(0), student))
    rates = multipletests(found.p_uncorrected, method="fdr_bh")[1]
    assert found.p_fdr == pytest.approx(np.minimum(rates, found.p))
    margins = np.sort(t.max(1))[-4] * np.array([fit.bse[0] for fit in fits[0]])
    assert found.high - found.effect == pytest.approx(margins, rel=1e-3)
    assert (found.p > found.p_uncorrected).any()


def test_subjects_with_two_sides_are_permuted_as_their_means_would_be():
    rng = np.random.default_rng(15)
    values, group = rng.normal(size=(20, 1, 6)) + rng.normal(size=(20, 2, 6)), np.arange(20) < 7
    sides = np.tile([0, 1], 20)
    rows = fitted(values.reshape(40, 6), group.repeat(2), [sides], subjects=np.arange(20).repeat(2))
    assert rows.p == pytest.approx(fitted(values.mean(1), group).p)


def test_groups_by_time_are_permuted_as_the_subjects_own_slopes_would_be():
    rng = np.random.default_rng(16)
    values, group, time = rng.normal(size=(20, 3, 6)), np.arange(20) < 7, np.tile([0, 1, 3], 20)
    slopes = np.array([np.polyfit([0, 1, 3], own, 1)[0] for own in values])
    rows = fitted(
        values.reshape(60, 6),
        group.repeat(3) * time,
        [group.repeat(3), time],
        subjects=np.arange(20).repeat(3),
        compared=time,
    )
    of_slopes = fitted(slopes, group)
    assert (*rows.effect, *rows.p) == pytest.approx((*of_slopes.effect, *of_slopes.p))


def test_subjects_with_other_visits_are_exchanged_by_one_number_and_keep_the_rest():
    rng = np.random.default_rng(20)
    subjects = np.repeat(np.arange(12), rng.integers(1, 4, 12))
    group, (z, values) = subjects % 3 == 0, rng.normal(size=(2, len(subjects)))
    model = LinearModel(
        design_of(group, [z], subjects), sparse.identity(len(subjects), format="csr")
    )
    field, ways = Field(values[:, None]), Rearrangements(np.arange(12), 9, 0)
    ((found, _),) = RearrangedModel(model, field, np.array([True])).statistics(ways)
    residuals = model.null_residuals(field.weights)
    numbers = model.summaries @ residuals
    for statistic, order in zip(found, ways.orders(slice(None), ways.numbers)):
        moved = residuals + model.summaries.T @ (numbers[np.argsort(order)] - numbers)
        assert statistic == pytest.approx(model.estimates(Field(moved)).robust_f, rel=1e-3)


def test_some_clusters_are_permuted_evenly_among_themselves():
    orders = Rearrangements(np.arange(9), 5999, 0).orders(slice(None), np.array([1, 4, 8]))
    distinct, counts = np.unique(orders, axis=0, return_counts=True)
    assert orders[0].tolist() == [0, 1, 2]
    assert (np.sort(distinct) == [0, 1, 2]).all()
    assert counts == pytest.approx([1000] * 6, abs=100)


def test_each_pair_of_three_groups_has_welchs_t_and_its_own_p_corrected_over_the_pairs():
    rng = np.random.default_rng(17)
    level = np.arange(60) % 3
    values = rng.normal(size=60) + np.array([0, 0.5, 3])[level]
    found = fitted(values, np.eye(3)[level, 1:], contrasts=PAIRS_OF_THREE, count=4999).at(0)
    groups = [values[level == own] for own in range(3)]
    tukey = stats.tukey_hsd(*groups)
    interval = tukey.confidence_interval()
    assert found.f == pytest.approx(stats.f_oneway(*groups).statistic)
    assert found.p == 1 / 5000
    for pair, (second, first) in zip(found.contrasts, [(1, 0), (2, 0), (2, 1)]):
        welch = stats.ttest_ind(groups[second], groups[first], equal_var=False)
        assert pair.robust_t == pytest.approx(welch.statistic)
        assert pair.p_uncorrected == pytest.approx(welch.pvalue, abs=0.02)
        # Each pair permutes its own two groups, so p lies between Tukey's and Sidak's.
        sidak = 1 - (1 - welch.pvalue) ** 3
        assert tukey.pvalue[second, first] - 0.01 < pair.p < sidak + 0.01
        assert pair.low == pytest.approx(interval.low[second, first], abs=0.12)
    assert found.contrasts[0].p > found.contrasts[0].p_uncorrected + 0.1


def test_no_points_results_contradict_each_other():
    rng = np.random.default_rng(18)
    group = np.arange(60) < 8
    losses = np.r_[np.linspace(0, 4, 30), np.zeros(2000)]
    values = rng.lognormal(0, 0.5, (60, len(losses))) * (1 + group[:, None]) - np.outer(
        group, losses
    )
    found = fitted(values, group, groups=group)
    assert 0 < np.sum(found.p <= 0.05) < 30
    assert ((found.low * found.high > 0) == (found.p <= 0.05)).all()
    assert (np.diff(found.p[np.argsort(np.abs(found.robust_t))]) <= 0).all()
    assert (found.p_uncorrected <= found.p_fdr).all()
    assert (found.p_fdr <= found.p).all()


def test_structures_tested_together_are_corrected_as_one_map():
    rng = np.random.default_rng(6)
    x = rng.normal(size=24)
    values = rng.normal(size=(24, 8)) + 0.5 * x[:, None]
    halves = together([(design_of(x), Field(half)) for half in np.hsplit(values, [3])])
    for name in ("p", "p_fdr", "low"):
        assert np.concatenate([getattr(half, name) for half in halves]) == pytest.approx(
            getattr(fitted(values, x), name),
            abs=1e-6,  # single precision
        )


def test_false_discovery_rates_are_statsmodels():
    p = np.random.default_rng(7).random(50) ** 3
    assert benjamini_hochberg(p) == pytest.approx(multipletests(p, method="fdr_bh")[1])


def test_a_point_that_a_covariate_explains_wholly_gives_no_evidence():
    x, z = np.random.default_rng(8).normal(size=(2, 20))
    found = fitted(np.column_stack([3 * z + 1, np.zeros(20)]), x, [z])
    assert (found.t.tolist(), found.p.tolist()) == ([0, 0], [1, 1])


def test_the_icc_of_shrout_and_fleisss_example():
    ratings = np.array(
        [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    )
    found = agreement(ratings.ravel().astype(float), np.arange(6).repeat(4), 6)
    assert (found.icc, found.low, found.high) == pytest.approx((0.17, -0.13, 0.72), abs=0.005)
    assert found.error**2 == pytest.approx(6.26, abs=0.005)


def test_the_icc_of_unequal_numbers_of_scans_is_the_share_of_variance():
    rng = np.random.default_rng(10)
    series = np.repeat(np.arange(3000), rng.choice([2, 7], 3000))
    values = 2 * rng.normal(size=3000)[series] + rng.normal(size=len(series))
    assert agreement(values, series, 3000).icc == pytest.approx(4 / 5, abs=0.01)


def test_the_auc_is_mann_and_whitneys_and_the_area_under_the_curve():
    rng = np.random.default_rng(11)
    labels = rng.random(200) < 0.4
    scores = np.round(labels + rng.normal(size=200), 1)
    known = (
        stats.mannwhitneyu(scores[labels], scores[~labels]).statistic
        / labels.sum()
        / (~labels).sum()
    )
    assert roc.auc(scores, labels) == pytest.approx(known)
    false, true = roc.roc_curve(scores, labels)
    assert np.diff(false) @ (true[1:] + true[:-1]) / 2 == pytest.approx(known)


def test_the_aucs_interval_solves_its_equation_and_is_delongs_in_a_large_sample():
    rng = np.random.default_rng(11)
    labels = np.arange(2000) < 800
    scores = labels + rng.normal(size=2000)
    wins = scores[labels, None] > scores[~labels]
    error = np.sqrt(wins.mean(1).var() / 800 + wins.mean(0).var() / 1200)
    interval = auc_error(labels).interval(wins.mean())
    assert interval == pytest.approx(wins.mean() + 1.96 * error * np.r_[-1, 1], abs=0.002)
    exact = stats.mannwhitneyu(scores[:40], scores[-60:], use_continuity=False)
    assert auc_error(np.arange(100) < 40).p(exact.statistic / 2400) == pytest.approx(exact.pvalue)
    low, high = auc_error(np.arange(16) < 8, inflation=2).interval(1)
    assert high == 1
    variance = low * (1 - low) * (1 + 7 * ((1 - low) / (2 - low) + low / (1 + low))) / 64
    assert 1 - low == pytest.approx(1.96 * np.sqrt(2 * variance), abs=1e-3)
    both_sides = auc_error(labels[792:808].repeat(2), np.arange(16).repeat(2), 2)
    assert both_sides.interval(1) == (low, high)


def test_a_held_out_score_owes_nothing_to_its_subjects_own_labels():
    rng = np.random.default_rng(12)
    subjects = Clusters(np.arange(30).repeat(2))
    features = rng.normal(size=(30, 80)).repeat(2, 0) + 0.01 * rng.normal(size=(60, 80))
    labels = np.arange(60) < 30
    changed = labels ^ (subjects.of_row == 4)
    scores = held_out_scores(
        features, np.column_stack([labels, changed]), rng.normal(size=(60, 1)), subjects
    )
    assert scores[8:10, 0] == pytest.approx(scores[8:10, 1])
    assert scores[10:, 0] != pytest.approx(scores[10:, 1])
    assert roc.auc(scores[:, 0], labels) < 0.7


def test_the_classifier_nears_the_best_that_is_possible():
    rng = np.random.default_rng(13)
    labels = np.arange(1000) % 2 == 0
    features = rng.normal(size=(1000, 10)) + 0.5 * labels[:, None]
    scores = held_out_scores(
        features, labels[:, None], np.empty((1000, 0)), Clusters(np.arange(1000))
    )
    assert roc.auc(scores[:, 0], labels) == pytest.approx(stats.norm.cdf(0.5 * 5**0.5), abs=0.025)


def test_shuffled_labels_keep_subjects_whole():
    subjects = Clusters(np.arange(6).repeat(2))
    for labels, sums in (
        (np.arange(12) < 4, [0, 0, 0, 0, 2, 2]),
        (np.arange(12) % 2 == 0, [1] * 6),
    ):
        shuffled = classification.shuffled_labels(labels, subjects, 50, 0)
        assert (np.sort(shuffled.T.reshape(-1, 6, 2).sum(2)) == sums).all()
        assert len(np.unique(shuffled, axis=1).T) > 10


def test_shuffled_labels_of_twins_keep_each_twins_sides_together():
    twins = Clusters(np.arange(5).repeat(4), (np.arange(10).repeat(2),))
    shuffled = classification.shuffled_labels(np.arange(20) % 4 < 2, twins, 50, 0).T
    assert (np.sort(shuffled.reshape(-1, 2, 2).sum(2)) == [0, 2]).all()


def test_a_held_out_row_has_no_say_in_what_the_covariates_explain():
    rng = np.random.default_rng(19)
    labels, ages, rows = np.arange(8) % 2 == 0, rng.normal(size=8), Clusters(np.arange(8))
    volumes = 3 * ages + labels + 0.1 * rng.normal(size=8)
    scores = held_out_scores(volumes[:, None], labels[:, None], ages[:, None], rows)
    for row in range(8):  # with so few, each fold holds out one
        others = np.arange(8) != row
        slope = np.polyfit(ages[others], volumes[others], 1)[0]
        adjusted = volumes - volumes.mean() - slope * (ages - ages.mean())
        assert scores[row, 0] == pytest.approx(adjusted[row] / adjusted[others].std())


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


def auc_error(labels, subjects=None, inflation=1):
    clusters = Clusters(np.arange(len(labels)) if subjects is None else subjects)
    return roc.Contest(labels, clusters, [labels | True]).error(inflation)


def held_out_scores(features, labels, covariates, clusters):
    folds = list(classification.dealt_folds(clusters, 0))
    return classification.held_out_scores(features, labels, covariates, folds)
