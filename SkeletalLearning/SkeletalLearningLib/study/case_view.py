"""One case of a study at a time, over its own input. Slicer reads the images."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import slicer
import vtk

from skeletal_learning import Case, CaseResult, FittedSurface
from skeletal_learning.errors import USER_ERRORS, InputError, describe
from skeletal_learning.geometry.polydata import surface_polydata
from skeletal_learning.geometry.spaces import conversion
from skeletal_learning.io.names import MESH_SUFFIXES, suffix
from skeletal_learning.srep.model import SRep
from skeletal_learning.surface.loading import load_surface

from .. import display
from ..colouring import colour_by, share_scales
from ..record import Record, remove_node
from ..roles import LOOKS
from ..source import Source
from .stage import show_only

REVIEWED = "SkeletalLearning.Reviewed"
FIRST_END = "first end"
AS_SCALARS = 0  # the volumes logic's loading options
AS_LABEL_MAP = 1


def show_case(result: CaseResult) -> Record:
    """Show a case in place of the last one. Its fit is shown even if its input has gone."""
    clear_case()
    show_only({})
    case = result.case
    source = None
    remark = ""
    try:
        source = _load_input(case)
    except USER_ERRORS as error:
        remark = f" Its input is not shown: {describe(error)}."
    record = Record.create(slicer.mrmlScene, case.title, source)
    record.node.SetAttribute(REVIEWED, "yes")
    shape = result.native and result.native.to_space("RAS")
    if isinstance(shape, SRep):
        display.show(record, shape)
        _mark_first_end(record, shape)
    elif isinstance(shape, FittedSurface):
        _show_surface(record, shape)
        record.put("srepWords", f"Surface. {result.verdict}: {result.reason}.")
    else:
        display.withdraw(record, "srep", f"No fit: {result.reason}.")
    if shape and source:
        source.make_translucent()
    record.put("srepWords", record.take("srepWords") + remark)
    return record


def clear_case() -> None:
    """Remove the case that is shown, with its input."""
    scene = slicer.mrmlScene
    for record in Record.all(scene):
        if record.node.GetAttribute(REVIEWED):
            record.remove([*LOOKS, FIRST_END, "measures"])
    for node in slicer.util.getNodesByClass("vtkMRMLDisplayableNode"):
        if node.GetAttribute(REVIEWED):
            remove_node(node)
    share_scales(scene)


def _load_input(case: Case) -> Source | None:
    if not case.path.is_file():
        raise InputError(f"there is no file {case.path}")
    node = _read(case)
    if node is None:
        raise InputError(f"Slicer cannot read {case.path}")
    node.SetName(case.id)
    node.SetAttribute(REVIEWED, "yes")
    if node.IsA("vtkMRMLLabelMapVolumeNode"):
        slicer.util.setSliceViewerLayers(label=node, labelOpacity=0.5)
        return Source(node, labels=case.selection.labels)
    if node.IsA("vtkMRMLScalarVolumeNode"):
        slicer.util.setSliceViewerLayers(background=node)
        return None
    if node.IsA("vtkMRMLSegmentationNode"):
        node.CreateDefaultDisplayNodes()
        return Source.of(node, case.selection.segments) if case.selection.segments else None
    return Source(node)


def _read(case: Case) -> Any:
    if suffix(case.path) in MESH_SUFFIXES:
        return display.add_model(_mesh_in_ras(case.path), case.id)
    if case.path.name.lower().endswith(".seg.nrrd"):
        return slicer.modules.segmentations.logic().LoadSegmentationFromFile(str(case.path))
    options = AS_LABEL_MAP if case.selection.threshold is None else AS_SCALARS
    return slicer.modules.volumes.logic().AddArchetypeVolume(str(case.path), case.id, options)


def _mesh_in_ras(path: Path) -> Any:
    mesh = load_surface(path, whole=True, unclosed=True).mesh
    return surface_polydata(mesh.transformed(conversion("LPS", "RAS")))


def _show_surface(record: Record, surface: FittedSurface) -> None:
    """Its mesh is opaque, and coloured by its thickness if it has one."""
    model = display.show_model(record, "boundary", surface.boundary_polydata())
    model.GetDisplayNode().SetOpacity(1)
    if surface.thickness is not None:
        colour_by(model, "Thickness")


def _mark_first_end(record: Record, srep: SRep) -> None:
    """The spokes' colours tell the faces apart. A ball tells the ends apart."""
    ball = vtk.vtkSphereSource()
    ball.SetCenter(*srep.crest_tips[0])
    ball.SetRadius(float(srep.thickness.mean()) / 8)
    ball.Update()
    model = record.ensure(FIRST_END, "vtkMRMLModelNode")[0]
    model.SetAndObservePolyData(ball.GetOutput())
    model.CreateDefaultDisplayNodes()
    model.GetDisplayNode().SetColor(1, 1, 1)
