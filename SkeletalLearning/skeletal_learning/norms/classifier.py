"""The calibrated classifier that norms may have."""

from __future__ import annotations

import numpy as np

from ..analysis.covariates import covariates
from ..analysis.sample import Sample
from ..errors import InputError, counted, listed
from ..findings import Finding
from ..io.spool import Stack
from ..stats.classification import calibrated, dealt_folds, held_out_scores, trained
from ..stats.components import in_fewest_columns
from ..stats.roc import auc
from .model import Odds
from .predictors import Predictors

LEAST_IN_A_CLASS = 10  # subjects; fewer cannot say what a score is worth


def two_classes(
    everyone: Sample, controls: Sample, column: str
) -> tuple[list[str], dict[str, bool]]:
    """The controls' class and then the other, and by its ID whether each case is of the other."""
    sample = everyone.complete_in([column])
    classes = dict(zip(sample.ids, covariates(sample, [column], [column], ())[column]))
    of_controls = sorted({classes[case_id] for case_id in controls.ids if case_id in classes})
    others = sorted(set(classes.values()) - set(of_controls))
    if len(of_controls) != 1:
        raise InputError(
            f"the controls must all have one {column}, and have {listed(of_controls) or 'none'}"
        )
    if len(others) != 1:
        raise InputError(
            f"to be classified, {column} must have one value beside the controls', and has "
            f"{listed(others) or 'none'}",
            "where",
        )
    return [*of_controls, *others], {name: own in others for name, own in classes.items()}


def trained_odds(
    sample: Sample, is_other: dict[str, bool], predictors: Predictors
) -> tuple[Odds, list[Finding]]:
    """Ridge regression, as `classify` has it, on a scale that its held-out scores give."""
    rows, reasons = [], []
    for row in range(len(sample.ids)):
        try:
            rows.append(predictors.row(sample.only([row]))[0])
            reasons.append("")
        except InputError as error:
            reasons.append(error.message)
    notes = [
        Finding("model.too_few", "note", f"{case_id} is left out of the classifier: {reason}")
        for case_id, reason in zip(sample.ids, reasons)
        if reason
    ]
    sample = sample.without(reasons)
    labels = np.array([is_other[case_id] for case_id in sample.ids])
    counts = [int((~labels).sum()), int(labels.sum())]
    if min(counts) < LEAST_IN_A_CLASS:
        few = f"a class has {counted(min(counts), 'subject')}"
        raise InputError(f"{few}, and a calibrated classifier needs {LEAST_IN_A_CLASS}", "classify")

    design = np.array(rows)
    _, sizes, axes = np.linalg.svd(design - design.mean(0), full_matrices=False)
    varying = axes[sizes > 1e-9 * np.linalg.norm(design)].T  # all but the intercept
    nuisance = design @ varying
    shapes = Stack(sample.features())
    features = in_fewest_columns(shapes.blocks)
    features = features - features.mean(0)
    folds = list(dealt_folds(sample.clusters, 0))
    scores, by_volume = (
        held_out_scores(own, labels[:, None], nuisance, folds)[:, 0]
        for own in (features, sample.measures[sample.size_measure][:, None])
    )
    slope, intercept = calibrated(scores, labels)

    reduced_weights, nuisance_weights = trained(features, labels, nuisance)
    of_cases = np.linalg.pinv(features, 1e-6).T @ reduced_weights  # the same, as a sum of cases
    of_cases -= of_cases.mean()
    weights = slope * np.sum(
        [of_cases[some] @ block for some, block in shapes.numbered_blocks()], 0
    )
    covariate_weights = slope * varying @ nuisance_weights
    middle = np.mean([own @ weights for own in shapes]) + design.mean(0) @ covariate_weights
    odds = Odds(
        weights=weights,
        covariate_weights=covariate_weights,
        intercept=float(intercept - middle),
        usual=float(slope * scores[~labels].mean() + intercept),
        counts=counts,
        auc=auc(scores, labels),
        volume_auc=auc(by_volume, labels),
    )
    return odds, notes
