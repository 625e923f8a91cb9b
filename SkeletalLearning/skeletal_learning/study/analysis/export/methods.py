"""The methods paragraph of one run."""

from __future__ import annotations

from ....errors import counted
from ....stats import classification
from ....version import __version__
from ...export.report import method
from ..results import Analysis, Classification, Reliability
from ..sample import Sample
from .sections import Section

DISPLACEMENT = "Displacement is a boundary point's offset from the mean, along its outward normal."


def methods(section: Section) -> list[str]:
    """A paragraph for the s-reps, and one for each question."""
    paragraphs = [f"{method(section.study)} {DISPLACEMENT}"]
    if section.analysis:
        paragraphs.append(_of_model(section.analysis))
    if section.classification:
        paragraphs.append(_of_classification(section.classification))
    if section.reliability:
        paragraphs.append(_of_reliability(section.reliability))
    return [*paragraphs, f"The statistics were computed with SkeletalLearning {__version__}."]


def _cases(sample: Sample) -> str:
    subjects = (
        f" of {counted(len(sample.subjects.numbers), 'subject')}" if sample.subjects.repeat else ""
    )
    left_out = f" ({len(sample.left_out)} more left out)" if sample.left_out else ""
    return f"{counted(len(sample.ids), 'case')}{subjects}{left_out}"


def _of_model(analysis: Analysis) -> str:
    model = analysis.model
    options = analysis.options
    points = len(analysis.maps["displacement"].p)
    fitting = (
        "generalised least squares, with the correlation between a subject's cases estimated for "
        "each map and measure"
        if model.design.subjects.repeat
        else "least squares"
    )
    flips = (
        f"{options.permutations:,} random sign flips (seed {options.seed})"
        if analysis.flips > options.permutations
        else f"all {analysis.flips:,} sign flips"
    )
    together = f" in all {analysis.structures} structures" if analysis.structures > 1 else ""
    measures = "corrected for the structures, but not" if together else "not corrected"
    return (
        f"In {_cases(analysis.sample)}, the linear model “{model.formula}” was fitted by "
        f"{fitting}, "
        f"to displacement and thickness at {points:,} boundary points and to each whole-shape "
        "measure. "
        f"The term {model.term} was tested by {flips} of each subject's residuals under the null "
        "model, "
        "with a sandwich statistic that does not assume equal variances. "
        f"Each map's p-values were corrected for all of its points{together} by the maximum "
        "statistic, "
        f"and regions are reported at p ≤ {options.alpha:g}. "
        f"The measures' p-values were {measures} for each other. "
        "The 95 % intervals use the bias-reduced sandwich variance with Satterthwaite's degrees "
        "of freedom, and are not corrected."
    )


def _of_classification(told: Classification) -> str:
    subjects = told.sample.subjects
    folds = min(classification.FOLDS, len(subjects.numbers))
    repeats = classification.repeats_for(subjects)
    averaged = f", averaged over {repeats} repeats" if repeats > 1 else ""
    return (
        f"In {_cases(told.sample)}, {told.classes[1]} ({told.labels.sum()}) "
        f"was told from {told.classes[0]} ({(~told.labels).sum()}) "
        "by ridge regression on s-rep features made Euclidean, and on volume alone, "
        "with no adjustment for covariates. "
        f"Scores were held out in {folds} folds that kept each subject together{averaged}, "
        "and the penalty was chosen by generalised cross-validation within each training set. "
        f"The AUC's interval is from {classification.RESAMPLINGS:,} resamplings of subjects' "
        "scores, "
        f"and its p from {told.options.permutations:,} permutations of subjects' labels with "
        f"retraining (seed {told.options.seed})."
    )


def _of_reliability(reliability: Reliability) -> str:
    has_both_sides = len({result.mirrored for result in reliability.sample.results}) > 1
    sides = ", after each side's mean was removed" if has_both_sides else ""
    return (
        f"In {_cases(reliability.sample)}, reliability was measured as the one-way intraclass "
        "correlation, "
        f"ICC(1,1), of repeated scans{sides}. Any true change between scans counts as error."
    )
