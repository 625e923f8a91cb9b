"""The methods paragraph of one run."""

from __future__ import annotations

from ...analysis.results import Analysis, Classification, Reliability
from ...analysis.sample import Sample
from ...errors import counted
from ...stats import classification
from ...stats.inference import Resampling
from ...version import __version__
from ..study import method
from .sections import Section

DISPLACEMENT = "Displacement is a boundary point's offset from the mean, along its outward normal."
SIZE_REMOVED = (
    "The maps are those of the scaled shapes; the whole-shape measures keep each case's own size."
)


def methods(section: Section) -> list[str]:
    """A paragraph for the shapes, and one for each question."""
    size = f" {SIZE_REMOVED}" if section.study.settings.scale else ""
    paragraphs = [f"{method(section.study)} {DISPLACEMENT}{size}"]
    if section.analysis:
        paragraphs.append(_of_model(section.analysis))
    if section.classification:
        paragraphs.append(_of_classification(section.classification))
    if section.reliability:
        paragraphs.append(_of_reliability(section.reliability))
    return [*paragraphs, f"The statistics were computed with SkeletalLearning {__version__}."]


def _cases(sample: Sample) -> str:
    subjects = f" of {counted(len(sample.subjects), 'subject')}" if sample.subjects.repeat else ""
    families = f" from {len(sample.clusters):,} families" if sample.has_families else ""
    left_out = f" ({len(sample.left_out)} more left out)" if sample.left_out else ""
    return f"{counted(len(sample.ids), 'case')}{subjects}{families}{left_out}"


def _of_model(analysis: Analysis) -> str:
    model = analysis.model
    cluster = analysis.sample.cluster_names[0]
    points = len(analysis.maps["displacement"].p)
    fitting = (
        f"generalised least squares, with the correlation between a {cluster}'s cases estimated "
        "for each map and measure"
        if model.design.clusters.repeat
        else "least squares"
    )
    tested = f"The contrast {model.pair} of the term" if model.pair else "The term"
    together = f" in all {analysis.structures} structures" if analysis.structures > 1 else ""
    measures = "corrected for the structures, but not" if together else "not corrected"
    sentences = [
        f"In {_cases(analysis.sample)}, the linear model “{model.formula}” was fitted by "
        f"{fitting}, to {' and '.join(analysis.maps)} at {points:,} boundary points and to each "
        "whole-shape measure.",
        *(
            f"In that model, {finding.message}."
            for finding in model.findings
            if finding.code == "model.clock"
        ),
        f"{tested} {model.term} was tested with a sandwich statistic, which does not assume equal "
        f"variances, by {_resampled(analysis.resampling, analysis.options.seed)} of each "
        f"{cluster}'s residuals under the null model (Freedman and Lane's method).",
        "It was estimated from the change within subjects alone." if model.is_change else "",
        f"Each map's p-values were corrected for all of its points{together} by the maximum "
        f"statistic, and regions are reported at p ≤ {analysis.options.alpha:g}.",
        f"Beside the overall F, each of the {len(model.contrasts)} contrasts was tested alone, and "
        "their p-values were corrected over all of them in the same way."
        if analysis.has_several_contrasts
        else "",
        f"The measures' p-values were {measures} for each other.",
        "The 95 % intervals are corrected as the p-values are. Where Student's t with "
        "Satterthwaite's degrees of freedom gave a larger p or a wider interval, that was used.",
    ]
    return " ".join(filter(None, sentences))


def _resampled(resampling: Resampling, seed: int) -> str:
    kinds = ["permutations"] * resampling.permutes + ["sign flips"] * resampling.flips
    kind = " and ".join(kinds)
    if resampling.is_exhaustive:
        return f"all {resampling.count:,} {kind}"
    return f"{resampling.count - 1:,} random {kind} (seed {seed})"


def _of_classification(result: Classification) -> str:
    clusters = result.sample.clusters
    cluster, several = result.sample.cluster_names
    folds = min(classification.FOLDS, len(clusters))
    repeats = classification.repeats_for(clusters)
    averaged = f", averaged over {repeats} repeats" if repeats > 1 else ""
    adjusted = (
        f"The linear effects of {', '.join(result.adjusted_for)} were estimated in each training "
        "set and removed from the features."
        if result.adjusted_for
        else "No covariate was adjusted for."
    )
    return (
        f"In {_cases(result.sample)}, {result.classes[1]} ({result.labels.sum()}) "
        f"was told from {result.classes[0]} ({(~result.labels).sum()}) "
        f"by ridge regression on {result.sample.study.representation.feature_methods}, "
        f"and on {result.size} alone. {adjusted} "
        f"Scores were held out in {folds} folds that kept each {cluster} together{averaged}, "
        "and the penalty was chosen by generalised cross-validation within each training set. "
        "The AUC's 95 % interval is a score interval on Hanley and McNeil's variance, which counts "
        f"each {cluster} once and, for shape, is doubled to allow for training. "
        f"Its p is from {result.options.permutations:,} permutations of the {several}' labels with "
        f"retraining (seed {result.options.seed}), "
        "or is the interval's own if that is larger."
    )


def _of_reliability(reliability: Reliability) -> str:
    sample = reliability.sample
    sides = ", after each side's mean was removed" if len(sample.sides) > 1 else ""
    once = f" Its interval counts each {sample.cluster_names[0]} once."
    return (
        f"In {_cases(sample)}, reliability was measured as the one-way intraclass correlation, "
        f"ICC(1,1), of repeated scans{sides}. Any true change between scans counts as error."
        f"{once if len(sample.clusters) < len(sample.series) else ''}"
    )
