"""An object in the scene, and its surface in world coordinates."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import slicer
import vtk

from skeletal_learning.errors import InputError

TRANSLUCENT = 0.25


@dataclass(frozen=True)
class Source:
    """A model node, a segment of a segmentation node, or a label of a label-map volume node."""

    node: Any
    segment_id: str = ""
    label: int = 0

    @classmethod
    def of(cls, node: Any, segment: str | None = None, label: int | None = None) -> Source:
        """`segment` is a name or an ID. It and `label` may be left out where the node has only one."""
        if node is None or node.GetScene() is None:
            raise InputError("choose an input that is in the scene")
        if node.IsA("vtkMRMLModelNode"):
            return cls(node)
        if node.IsA("vtkMRMLSegmentationNode"):
            return cls(node, segment_id=_segment_id(node, segment))
        if node.IsA("vtkMRMLLabelMapVolumeNode"):
            return cls(node, label=label or 0)
        raise InputError(f"'{node.GetName()}' is not a model, a segmentation or a label map")

    @classmethod
    def from_key(cls, node: Any, key: str) -> Source | None:
        """The object that has this `key`, unless it was a segment that has since been removed."""
        if node.IsA("vtkMRMLSegmentationNode"):
            return cls(node, segment_id=key) if node.GetSegmentation().GetSegment(key) else None
        return cls(node, label=int(key or 0))

    @property
    def key(self) -> str:
        """What tells this object from the node's others."""
        return self.segment_id or str(self.label or "")

    @property
    def name(self) -> str:
        """What the user calls it."""
        if self.segment_id:
            return str(self.node.GetSegmentation().GetSegment(self.segment_id).GetName())
        return f"{self.node.GetName()} {self.key}".strip()

    def surface(self) -> Any:
        """The polydata as it is shown, under every parent transform, in RAS."""
        local = self._local_surface()
        if local is None or not local.GetNumberOfPoints():
            raise InputError(f"'{self.name}' is empty")
        to_world = vtk.vtkGeneralTransform()
        slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(
            self.node.GetParentTransformNode(), None, to_world
        )
        moved = vtk.vtkTransformPolyDataFilter()
        moved.SetInputData(local)
        moved.SetTransform(to_world)
        moved.Update()
        return moved.GetOutput()

    def _local_surface(self) -> Any:
        if self.segment_id:
            surface = vtk.vtkPolyData()
            logic = slicer.vtkSlicerSegmentationsModuleLogic
            logic.GetSegmentClosedSurfaceRepresentation(self.node, self.segment_id, surface, False)
            return surface
        if self.node.IsA("vtkMRMLModelNode"):
            if self.node.GetMesh() is None or self.node.GetMesh().IsA("vtkPolyData"):
                return self.node.GetMesh()
            skin = vtk.vtkDataSetSurfaceFilter()
            skin.SetInputData(self.node.GetMesh())
            skin.Update()
            return skin.GetOutput()
        return self._label_surface() if self.node.GetImageData() else None

    def _label_surface(self) -> Any:
        from skeletal_learning.geometry.polydata import to_polydata
        from skeletal_learning.io.images import Image
        from skeletal_learning.surface.labelmaps import object_surface
        from skeletal_learning.surface.selection import Selection

        to_ras = vtk.vtkMatrix4x4()
        self.node.GetIJKToRASMatrix(to_ras)
        image = Image(
            slicer.util.arrayFromVolume(self.node).T[np.newaxis],
            slicer.util.arrayFromVTKMatrix(to_ras),
        )
        mesh = object_surface(image, Selection((self.label,) if self.label else ()))[0]
        return to_polydata(mesh.vertices, mesh.faces)

    def make_translucent(self) -> None:
        """Let what lies inside the object be seen."""
        display = self.node.GetDisplayNode()
        if display and self.segment_id:
            display.SetSegmentOpacity3D(
                self.segment_id, min(display.GetSegmentOpacity3D(self.segment_id), TRANSLUCENT)
            )
        elif display and self.node.IsA("vtkMRMLModelNode"):
            display.SetOpacity(min(display.GetOpacity(), TRANSLUCENT))


def _segment_id(node: Any, wanted: str | None) -> str:
    segmentation = node.GetSegmentation()
    names = {each: segmentation.GetSegment(each).GetName() for each in segmentation.GetSegmentIDs()}
    found = (
        [wanted]
        if wanted in names
        else [each for each, name in names.items() if not wanted or name == wanted]
    )
    if len(found) != 1:
        raise InputError(
            f"choose one segment of '{node.GetName()}': it has {', '.join(map(repr, names.values())) or 'none'}"
        )
    return str(found[0])
