"""The methods paragraph of one run."""

from __future__ import annotations

from collections.abc import Iterator

from ...analysis.model import Model
from ...analysis.results import Analysis, Answer, Classification, Reliability
from ...analysis.sample import Sample
from ...analysis.subsets import in_words
from ...errors import counted
from ...stats import classification
from ...stats.enhancement import STEPS
from ...stats.inference import Resampling
from ...stats.power import CONFIDENCE
from ...version import __version__
from ..methods import shape_methods
from .sections import Section

MOST_LISTED = 12  # levels of a category
DISPLACEMENT = "Displacement is a boundary point's offset from the mean, along its outward normal."
SIZE_REMOVED = (
    "The maps are those of the scaled shapes; the whole-shape measures keep each case's own size."
)
CORRECTIONS = {
    "max": "the maximum statistic",
    "tfce": "the maximum of threshold-free cluster enhancement (TFCE), with extent as area, "
    f"E = 1, H = 2 and {STEPS} steps",
}
ASYMMETRY = (
    "For asymmetry, the left and the right side of each scan were paired. A map was left less "
    "right in mm, and a measure or a profile was left less right in percent of their mean."
)


def methods(section: Section) -> list[str]:
    """A paragraph for the shapes, and one for each question."""
    size = f" {SIZE_REMOVED}" if section.study.settings.scale else ""
    left_out = [answer.sample.left_out for answer in section.answers.values()]
    used = [own for own in section.study.results if any(own.case.id not in ids for ids in left_out)]
    paragraphs = [f"{shape_methods(section.study, used)} {DISPLACEMENT}{size}"]
    if section.pairs:
        paragraphs.append(ASYMMETRY)
    if section.analysis:
        paragraphs.append(_of_model(section.analysis))
    if section.analysis and section.analysis.plans:
        paragraphs.append(_of_power(section.analysis))
    if section.classification:
        paragraphs.append(_of_classification(section.classification))
    if section.reliability:
        paragraphs.append(_of_reliability(section.reliability))
    return [*paragraphs, f"The statistics were computed with SkeletalLearning {__version__}."]


def _cases(answer: Answer) -> str:
    sample, where = answer.sample, answer.options.where
    cases = counted(len(sample.ids), "pair" if sample.is_paired else "case")
    chosen = f" whose {in_words(where)}" if where else ""
    subjects = f" of {counted(len(sample.subjects), 'subject')}" if sample.subjects.repeat else ""
    families = f" from {len(sample.clusters):,} families" if sample.has_families else ""
    return f"{cases}{subjects}{families}{chosen}{_left_out(sample)}"


def _left_out(sample: Sample) -> str:
    """The study's other cases, and the subjects who thereby have none."""
    if not sample.left_out:
        return ""
    cases = [result.case for result in sample.study.results]
    people = {case.person for case in cases}
    lost = people - {case.person for case in cases if case.id not in sample.left_out}
    whole = (
        f", which left out {counted(len(lost), 'subject')} wholly"
        if len(people) < len(cases)
        else ""
    )
    return f" ({counted(len(sample.left_out), 'other case')} left out{whole})"


def _levels(model: Model) -> Iterator[str]:
    """A sentence for each category: how many it has of each level, and which is the baseline."""
    subjects = model.sample.subjects
    for name, column in model.frame.select_dtypes("category").items():
        levels = column.cat.categories
        if len(levels) <= MOST_LISTED:
            sizes = []
            for level in levels:
                rows = (column == level).to_numpy()
                people = len(set(subjects.of_row[rows]))
                of_people = f" of {counted(people, 'subject')}" if people < rows.sum() else ""
                cases = counted(int(rows.sum()), "pair" if model.sample.is_paired else "case")
                sizes.append(f"{level} in {cases}{of_people}")
            described = f"was {', '.join(sizes[:-1])} and {sizes[-1]}"
        else:
            described = f"had {len(levels)} levels"
        yield f"The column {name} {described}, with {levels[0]} as the baseline."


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
    quantities = (
        "thickness, width and cross-sectional area" if len(analysis.profiles) > 1 else "widths"
    )
    sentences = [
        f"In {_cases(analysis)}, the linear model “{model.formula}” was fitted by "
        f"{fitting}, to {' and '.join(analysis.maps)} at {points:,} boundary points and to each "
        "whole-shape measure.",
        *_levels(model),
        *(
            f"In that model, {finding.message}."
            for finding in model.findings
            if finding.code == "model.clock"
        ),
        f"{tested} {model.term} was tested with a sandwich statistic, which does not assume equal "
        f"variances, by {_resampled(analysis.resampling, analysis.options.seed)} of each "
        f"{cluster}'s residuals under the null model (Freedman and Lane's method).",
        "It was estimated from the change within subjects alone." if model.is_change else "",
        f"Each map's p-values were corrected for all of its points{together} by "
        f"{CORRECTIONS[analysis.options.correction]}, and regions are reported at "
        f"p ≤ {analysis.options.alpha:g}.",
        "The shape as a whole was tested by the mean of F over the surface, weighted by area"
        f"{' and averaged over both maps' if len(analysis.maps) > 1 else ''}, in the same "
        f"rearrangements{', and was corrected for the structures' if together else ''}.",
        f"The {quantities} at {analysis.sample.study.representation.spine_methods}, in each "
        "case's own mm, were tested in the same way, and corrected together by the maximum "
        "statistic.",
        f"So were the {len(analysis.carried)} measures of the landmarks or regions that had been "
        "carried to every case by the correspondence."
        if analysis.carried
        else "",
        f"Beside the overall F, each of the {len(model.contrasts)} contrasts was tested alone, and "
        "their p-values were corrected over all of them in the same way."
        if analysis.has_several_contrasts
        else "",
        f"The whole-shape measures' p-values were {measures} for each other.",
        "The 95 % intervals are corrected by the maximum statistic. Where Student's t with "
        "Satterthwaite's degrees of freedom gave a larger p or a wider interval, that was used.",
    ]
    return " ".join(filter(None, sentences))


def _of_power(analysis: Analysis) -> str:
    share = 100 * (analysis.options.power or 0)
    return (
        f"Power was calculated from the noncentral t distribution for {share:g} % "
        f"of the effect, at a two-sided level of {analysis.options.alpha:g}, in a new study with "
        "this one's design and proportions. To allow for overestimation, the effect was taken at "
        f"its lower {100 * CONFIDENCE:g} % confidence limit. For a map, power is the chance that "
        "some point passes the threshold of the maximum statistic. It was simulated from the "
        "pattern that was seen and the rearrangements' noise, and the limit allows for the choice "
        "of the strongest point."
    )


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
    site = result.options.validate_by
    held_out = (
        f"Each {site} was held out in turn, with every {cluster} that had a case there,"
        if site
        else f"Scores were held out in {folds} folds that kept each {cluster} together{averaged},"
    )
    each_site = (
        f" Each {site} has its own AUC, whose variance is not doubled and whose p is its "
        "interval's. The overall AUC is their mean with van Elteren's weights, and labels were "
        f"permuted within each {site}."
        if site
        else ""
    )
    adjusted = (
        f"The linear effects of {', '.join(result.adjusted_for)} were estimated in each training "
        "set and removed from the features."
        if result.adjusted_for
        else "No covariate was adjusted for."
    )
    return (
        f"In {_cases(result)}, {result.classes[1]} ({result.labels.sum()}) "
        f"was told from {result.classes[0]} ({(~result.labels).sum()}) "
        f"by ridge regression on {result.sample.study.representation.feature_methods}, "
        f"and on {result.size} alone. {adjusted} "
        f"{held_out} and the penalty was chosen by generalised cross-validation within each "
        "training set. "
        "The AUC's 95 % interval is a score interval on Hanley and McNeil's variance, which counts "
        f"each {cluster} once and, for shape, is doubled to allow for training. "
        f"Its p is from {result.options.permutations:,} permutations of the {several}' labels with "
        f"retraining (seed {result.options.seed}), "
        f"or is the interval's own if that is larger.{each_site} "
        f"Shape was tested against {result.size} on the same folds by DeLong's method, with each "
        f"{cluster} counted once and the variance doubled to allow for training."
    )


def _of_reliability(reliability: Reliability) -> str:
    sample = reliability.sample
    sides = ", after each side's mean was removed" if len(sample.sides) > 1 else ""
    once = f" Its interval counts each {sample.cluster_names[0]} once."
    return (
        f"In {_cases(reliability)}, reliability was measured as the one-way intraclass "
        f"correlation, ICC(1,1), of repeated scans{sides}. Any true change between scans counts "
        f"as error.{once if len(sample.clusters) < len(sample.series) else ''}"
    )
