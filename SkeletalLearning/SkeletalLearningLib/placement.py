"""Keeping results on their input, as its transform changes.

A fit is made in the world's coordinates, so that its lengths are those that the user sees. Its
nodes are then put under the input's own parent transform.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import slicer

from skeletal_learning.errors import InputError
from skeletal_learning.geometry.arrays import Affine
from skeletal_learning.geometry.spaces import uniform_scale
from skeletal_learning.results import Kind, Result

from .record import Record
from .roles import roles_of
from .source import moved_copy

NOT_LINEAR = "not linear"
COMPARED_POINTS = 200


def between(polydata: Any, source: Any, target: Any) -> Any:
    """A moved copy, unless both transform nodes are the same."""
    return polydata if source is target else moved_copy(polydata, source, target)


def attach(record: Record, kind: Kind) -> None:
    """Put a new result's models, which are in the world's coordinates, where their input is."""
    node = record.node.GetNodeReference("Input")
    parent = node.GetParentTransformNode() if node else None
    for model in _models(record, kind):
        model.SetAndObservePolyData(between(model.GetPolyData(), None, parent))
        model.SetAndObserveTransformNodeID(parent.GetID() if parent else None)
    matrix = _to_world(parent)
    _put_frame(record, kind, None if matrix is None else np.linalg.inv(matrix))
    watch(record)


def watch(record: Record) -> None:
    """From now on, follow the input to another parent transform too."""
    node = record.node.GetNodeReference("Input")
    if node and not hasattr(node, "skeletal_learning_observer"):
        event = slicer.vtkMRMLTransformableNode.TransformModifiedEvent
        node.skeletal_learning_observer = node.AddObserver(event, _transform_changed)


def as_shown(record: Record, kind: Kind) -> Result:
    """A stored result, moved as its models have been since. A warp does not move it."""
    result = record.result(kind)
    frame = _frame(record, kind)
    models = _models(record, kind)
    to_world = _to_world(models[0].GetParentTransformNode()) if models else None
    if frame is None or to_world is None or np.allclose(to_world @ frame, np.eye(4)):
        return result
    try:
        uniform_scale(to_world @ frame)
    except InputError as error:
        raise InputError("the input has been stretched since its fit; fit it again") from error
    return result.transformed(to_world @ frame)


def _transform_changed(node: Any, event: str) -> None:
    scene = node.GetScene()
    if scene is None or scene.IsBatchProcessing():
        return
    for record in Record.all(scene):
        if record.node.GetNodeReference("Input") is node:
            for kind in record.kinds:
                _follow(record, kind, node.GetParentTransformNode())


def _follow(record: Record, kind: Kind, parent: Any) -> None:
    models = _models(record, kind)
    is_attached = record.take(f"{kind}Frame") is not None  # those of release 0.1.0 are not
    if not (models and is_attached) or models[0].GetParentTransformNode() is parent:
        return
    if parent is None and _was_hardened(record, models[-1]):
        frame = _frame(record, kind)
        matrix = _to_world(models[0].GetParentTransformNode())
        _put_frame(record, kind, None if frame is None or matrix is None else matrix @ frame)
        for model in models:
            model.HardenTransform()
    for model in models:
        model.SetAndObserveTransformNodeID(parent.GetID() if parent else None)


def _was_hardened(record: Record, model: Any) -> bool:
    """Slicer announces hardening as it does leaving a transform, so see where the input now is."""
    from skeletal_learning.geometry.distance import ClosestPoints
    from skeletal_learning.geometry.polydata import from_polydata

    if record.source is None:
        return False
    try:
        closest = ClosestPoints(from_polydata(record.source.surface()))
    except InputError:
        return False

    def distance(polydata: Any) -> float:
        points = from_polydata(polydata).vertices
        return float(closest.distances(points[:: 1 + len(points) // COMPARED_POINTS]).mean())

    local = model.GetPolyData()
    return distance(between(local, model.GetParentTransformNode(), None)) < distance(local)


def _models(record: Record, kind: Kind) -> list[Any]:
    return list(filter(None, map(record.get, roles_of(kind))))


def _to_world(transform: Any) -> Affine | None:
    if transform is None:
        return np.eye(4)
    if not transform.IsTransformToWorldLinear():
        return None
    return np.array(slicer.util.arrayFromTransformMatrix(transform, toWorld=True))


def _frame(record: Record, kind: Kind) -> Affine | None:
    """The matrix from a stored result to its models' own coordinates, if there is one."""
    stored = record.take(f"{kind}Frame")
    return None if stored in (None, NOT_LINEAR) else np.array(stored)


def _put_frame(record: Record, kind: Kind, frame: Affine | None) -> None:
    record.put(f"{kind}Frame", NOT_LINEAR if frame is None else frame.tolist())
