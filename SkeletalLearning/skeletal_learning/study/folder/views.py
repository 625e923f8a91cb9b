"""A case's surface, for the report's viewer. A page on disk can load only a script."""

from __future__ import annotations

import json

from ...geometry.spaces import transform_points
from ...io.packing import packed
from ..finished.model import CaseResult, Study
from ..seam.procrustes import MIRROR, alignment

VIEW = "views/{}.js"


def view_script(study: Study, result: CaseResult) -> str:
    """It calls the page's `showCase` with the case as it lies on the mean. It holds no text."""
    fit, representation = result.fit, study.representation
    assert fit is not None
    assert study.template is not None
    if result.matrix is None:
        matrix = alignment(fit.points, study.template.points, study.settings.scale)
    else:
        matrix = result.matrix @ MIRROR if fit.mirrored else result.matrix
    missed = fit.missed
    arrays = {
        "vertices": representation.shape(transform_points(fit.points, matrix)).boundary.vertices,
        "missed": transform_points(missed[:, :3], matrix),
        "gaps": missed[:, 3],
    }
    if representation.is_closed:
        arrays["thickness"] = representation.boundary_thickness(fit.thickness[None]).values()
    return f"showCase({json.dumps({name: packed(values) for name, values in arrays.items()})});\n"
