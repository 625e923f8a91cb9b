"""The methods paragraph of an assessment."""

from __future__ import annotations

from ...norms.model import Norms, Reference


def methods(norms: Norms, reference: Reference) -> str:
    """For a person who was compared with this side's norms."""
    normal, odds = reference.normal, reference.odds
    has_covariates = bool(reference.predictors.columns)
    model = f"the linear model “{norms.formula}”" if has_covariates else "the mean"
    sentences = [
        norms.methods,
        "This scan was fitted alone in the same way, and aligned to the controls' study"
        f"{', with its size removed from the maps' if norms.frame.settings.scale else ''}.",
        f"Each measure, and {' and '.join(reference.maps)} at each point, was compared with "
        f"{model} of {normal.controls:,} controls by a prediction t, which was turned into a "
        "centile or a z.",
        f"The model was first moved to the mean of {normal.local_controls} local controls, whose "
        "sampling error was allowed for."
        if normal.local_controls
        else "",
        "Loss is the mean square of the negative t over the maps, weighted by area. Its p, and "
        "that of each point by the largest |t| of the maps, each scaled by its usual largest, are "
        "ranks among the controls' leave-one-out scores, so "
        f"none can be below {1 / (normal.controls + 1):.2g}.",
        "Centiles assume normal residuals. They and the p-values are not corrected for each other, "
        "or for a second side.",
    ]
    if odds:
        features = norms.frame.representation.feature_methods
        sentences.append(
            f"The probability is from ridge regression on {features}"
            f"{', adjusted for the same covariates' if has_covariates else ''}. It was trained on "
            f"{odds.counts[1]} cases of {norms.classes[1]} and {odds.counts[0]} of "
            f"{norms.classes[0]}, and calibrated on held-out scores by Platt's method."
        )
    return " ".join(filter(None, sentences))
