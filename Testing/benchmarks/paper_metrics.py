"""The skeletal points paper's metrics, as its authors' code computes them, in unit-sphere coordinates."""

import numpy as np
from scipy.spatial import cKDTree


def compare(truth, prediction):
    """CD (mean squared distances, both ways added), HD (from the truth only), and the true two-way Hausdorff distance."""
    there, back = cKDTree(prediction).query(truth)[0], cKDTree(truth).query(prediction)[0]
    return np.mean(there**2) + np.mean(back**2), there.max(), max(there.max(), back.max())


def scores(surface_points, truths, predictions):
    """`compare` for each pair, after the normalisation that the 1,000 input points define."""
    radius = np.linalg.norm(surface_points - surface_points.mean(0), axis=1).max()
    return np.concatenate(
        [
            compare(truth / radius, prediction / radius)
            for truth, prediction in zip(truths, predictions)
        ]
    )
