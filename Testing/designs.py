"""Tests of a term on plain arrays."""

import numpy as np

from skeletal_learning.stats.clusters import Clusters
from skeletal_learning.stats.fields import Field
from skeletal_learning.stats.inference import TermMap, tested_maps
from skeletal_learning.stats.linear import Design

PAIRS_OF_THREE = np.array([[1.0, 0], [0, 1], [-1, 1]])


def design_of(columns, nuisance=(), subjects=None, compared=1, groups=0):
    """`compared` is 1 between subjects, 0 within them, and the times for their slopes."""
    columns = np.column_stack([columns]).astype(float)
    ones = np.ones(len(columns))
    clusters = Clusters(np.arange(len(columns)) if subjects is None else subjects)
    groups = np.broadcast_to(groups, len(ones)).astype(int)
    return Design(columns, np.column_stack([ones, *nuisance]), clusters, compared * ones, groups)


def together(parts, count=199, seed=0, contrasts=None):
    """The effects of each design and field, corrected together."""
    maps = [
        TermMap(design, field, np.eye(design.tested.shape[1]) if contrasts is None else contrasts)
        for design, field in parts
    ]
    return tested_maps({"map": maps}, count, seed)[0]["map"]


def fitted(values, *design, count=199, seed=0, contrasts=None, **more):
    parts = [(design_of(*design, **more), Field(np.column_stack([values])))]
    return together(parts, count, seed, contrasts)[0]
