"""Telling a sample's two classes apart."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..errors import InputError, listed
from ..findings import Finding
from ..geometry.arrays import Array, Mask
from ..io.spool import Stack
from ..stats.classification import dealt_folds, held_out_scores, shuffled_labels, site_folds
from ..stats.components import in_fewest_columns
from ..stats.linear import LEVEL
from ..stats.roc import TRAINING_INFLATION, Contest
from .covariates import covariates
from .expressions import Expression
from .formula import Term, terms_of
from .matrix import ModelMatrix
from .options import ClassifierOptions
from .results import Advantage, Classification, Classifier, Site
from .sample import Sample

LEAST_IN_A_CLASS = 4  # subjects, or families
MOST_SITES = 100
SHUFFLES_AT_ONCE = 2500


def classified(sample: Sample, column: str, options: ClassifierOptions) -> Classification:
    """Tell the column's two classes apart, by shape and by volume alone."""
    adjusted_for = terms_of(options.adjust) if options.adjust else []
    columns = [column, *(name for term in adjusted_for for name in term.columns)]
    sample = sample.complete_in([*columns, *filter(None, [options.validate_by])])
    levels = list(covariates(sample, [column], [column], ())[column].cat.categories)
    if len(levels) != 2:
        raise InputError(f"to be classified, {column} must have two values: {listed(levels, 6)}")
    classes_term = Term((Expression.column(column).inside("C"),))
    matrix = ModelMatrix(sample, [*adjusted_for, classes_term], options.baseline, classes_term)
    classes = matrix.factors[classes_term][0].levels
    labels = matrix.columns([classes_term])[:, 1] == 1
    _require_enough(sample, classes, labels)
    nuisance = matrix.columns([*adjusted_for, *matrix.added])

    validation = _Validation(sample, labels, classes, nuisance[:, 1:], options)
    shape = validation.classifier(in_fewest_columns(Stack(sample.features()).blocks))
    volume = validation.classifier(sample.measures[sample.size_measure][:, None])
    scores = shape.scores - nuisance @ np.linalg.lstsq(nuisance, shape.scores, rcond=None)[0]
    standard = scores / max(scores.std(), 1e-300)
    return Classification(
        column=column,
        classes=(classes[0], classes[1]),
        labels=labels,
        shape=shape,
        volume=volume,
        advantage=Advantage(*validation.contest.advantage(shape.scores, volume.scores)),
        sites=validation.each_site(shape, volume),
        patterns={
            name: standard @ sample.map(name).values() / len(standard)
            for name in sample.study.data.maps
        },
        adjusted_for=list(map(str, [*adjusted_for, *matrix.added])),
        sample=sample,
        options=options,
        findings=(*sample.findings, *matrix.findings(), *validation.findings),
    )


def _require_enough(
    sample: Sample, classes: tuple[str, ...], labels: Mask, among: Mask | bool = True
) -> None:
    for name, members in zip(classes, (~labels, labels)):
        count = len(np.unique(sample.cluster_numbers[members & among]))
        if count < LEAST_IN_A_CLASS:
            size = f"{count} {sample.cluster_names[count != 1]}"
            raise InputError(
                f"{name!r} has {size}, and a class needs {LEAST_IN_A_CLASS}{sample.cluster_hint}"
            )


class _Validation:
    """The folds, and the rows that are ranked together: all of them, or those of each site."""

    def __init__(
        self,
        sample: Sample,
        labels: Mask,
        classes: tuple[str, ...],
        nuisance: Array,
        options: ClassifierOptions,
    ) -> None:
        clusters = sample.clusters
        self._nuisance = nuisance
        self._options = options
        self._sites: dict[str, Mask] = {}
        self._codes = None
        self.findings: list[Finding] = []
        column = options.validate_by
        if not column:
            self._folds = list(dealt_folds(clusters, options.seed))
            self.contest = Contest(labels, clusters, [np.ones(len(labels), dtype=bool)])
            return
        sites = covariates(sample, [column], [column], ())[column].array
        self._codes = sites.codes
        self._sites = {name: sites.codes == code for code, name in enumerate(sites.categories)}
        self._folds = list(site_folds(clusters, sites.codes))
        if not 2 <= len(self._sites) <= MOST_SITES:
            message = f"{column} must have 2 to {MOST_SITES} levels, and has {len(self._sites)}"
            raise InputError(message, "validate_by")
        unranked = [name for name, rows in self._sites.items() if not np.ptp(1 * labels[rows])]
        if len(unranked) == len(self._sites):
            message = f"no level of {column} has both classes, so the two cannot be told apart"
            raise InputError(message, "validate_by")
        for name, (training, _) in zip(self._sites, self._folds):
            try:
                _require_enough(sample, classes, labels, training)
            except InputError as error:
                raise error.about(f"without {column} {name}") from None
        strata = [rows for name, rows in self._sites.items() if name not in unranked]
        self.contest = Contest(labels, clusters, strata)
        if unranked:
            message = (
                f"there is only one class, and so no AUC, where {column} is {listed(unranked)}"
            )
            self.findings.append(Finding("model.too_few", "note", message))

    def classifier(self, features: Array) -> Classifier:
        """Its p and its interval each yield to the other where that is the more doubtful."""
        contest, options = self.contest, self._options

        def scores_for(shuffles: Array) -> Array:
            return held_out_scores(features, shuffles, self._nuisance, self._folds).T

        scores = scores_for(contest.labels[:, None])[0]
        observed = contest.auc(scores, contest.labels)
        count = options.permutations
        shuffled = shuffled_labels(
            contest.labels, contest.clusters, count, options.seed, self._codes
        )
        as_good = 1
        for some in np.array_split(shuffled, 1 + count // SHUFFLES_AT_ONCE, axis=1):
            as_good += sum(area >= observed for area in map(contest.auc, scores_for(some), some.T))
        is_trained = features.shape[1] > 1  # of one feature, only the sign is learnt
        error = contest.error(TRAINING_INFLATION if is_trained else 1)
        p = max(as_good / (1 + count), error.p(observed))
        low, high = error.interval(observed)
        is_significant = p <= LEVEL
        return Classifier(observed, (low if is_significant else min(low, 0.5), high), p, scores)

    def each_site(self, shape: Classifier, volume: Classifier) -> dict[str, Site]:
        """A site had no part in its classifier's training, so its variance is not raised."""
        labels = self.contest.labels
        sites = {}
        for name, rows in self._sites.items():
            if np.ptp(1 * labels[rows]):
                contest = replace(self.contest, strata=[rows])
                error = contest.error(1)
                areas = [
                    (contest.auc(each.scores, labels), each.scores[rows])
                    for each in (shape, volume)
                ]
                own = [
                    Classifier(area, error.interval(area), error.p(area), scores)
                    for area, scores in areas
                ]
                advantage = Advantage(*contest.advantage(shape.scores, volume.scores))
                sites[name] = Site(labels[rows], own[0], own[1], advantage)
        return sites
