"""An object in the scene, in the form that the engine takes from a file too."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import slicer
import vtk
from scipy.ndimage import find_objects
from vtkmodules.util.numpy_support import vtk_to_numpy

from skeletal_learning.errors import InputError, listed
from skeletal_learning.geometry.arrays import Points
from skeletal_learning.geometry.polydata import from_polydata, to_polydata
from skeletal_learning.geometry.spaces import affine
from skeletal_learning.io.images import Image, Scan, Segment
from skeletal_learning.surface.loading import MovedImage, Shape, load_surface
from skeletal_learning.surface.masks import ObjectMask
from skeletal_learning.surface.selection import NOT_AN_IMAGE, Selection

TRANSLUCENT = 0.25
JOINED = " + "  # between the IDs or labels of an object that joins several


@dataclass(frozen=True)
class Source:
    """A model node, some segments of a segmentation node, or some labels of a label-map node."""

    node: Any
    segment_ids: tuple[str, ...] = ()
    labels: tuple[int, ...] = ()

    @classmethod
    def of(
        cls,
        node: Any,
        segment: str | Sequence[str] | None = None,
        label: int | Sequence[int] | None = None,
    ) -> Source:
        """`segment` is a name or an ID. Several segments or labels are joined.

        Both may be left out where the node has only one.
        """
        if node is None or node.GetScene() is None:
            raise InputError("choose an input that is in the scene")
        chosen = Selection.of({"segment": segment, "label": label})
        if node.IsA("vtkMRMLModelNode"):
            if chosen.picks_voxels:
                raise InputError(NOT_AN_IMAGE)
            return cls(node)
        if node.IsA("vtkMRMLSegmentationNode"):
            if chosen.labels:
                raise InputError(f"'{node.GetName()}' has segments, not labels", "segment")
            return cls(node, tuple(_segment_id(node, name) for name in chosen.segments or [""]))
        if node.IsA("vtkMRMLLabelMapVolumeNode"):
            if chosen.segments:
                raise InputError(f"'{node.GetName()}' has labels, not segments", "label")
            return cls(node, labels=chosen.labels)
        raise InputError(f"'{node.GetName()}' is not a model, a segmentation or a label map")

    @classmethod
    def each(cls, node: Any) -> list[Source]:
        """Every segment or label of a node, on its own. A model is one object."""
        if node is not None and node.IsA("vtkMRMLSegmentationNode"):
            return [cls(node, (key,)) for key in node.GetSegmentation().GetSegmentIDs()]
        if node is not None and node.IsA("vtkMRMLLabelMapVolumeNode"):
            return [cls(node, labels=(label,)) for label in labels_of(node)]
        return [cls.of(node)]

    @classmethod
    def from_key(cls, node: Any, key: str) -> Source | None:
        """The object that has this `key`, unless one of its segments has since been removed."""
        if not node.IsA("vtkMRMLSegmentationNode"):
            return cls(node, labels=tuple(map(int, key.split(JOINED))) if key else ())
        exists = node.GetSegmentation().GetSegment
        ids = (key,) if exists(key) else tuple(key.split(JOINED))
        return cls(node, ids) if all(map(exists, ids)) else None

    @property
    def key(self) -> str:
        """What tells this object from the node's others."""
        return JOINED.join(self.segment_ids or map(str, self.labels))

    @property
    def name(self) -> str:
        """What the user calls it."""
        if self.segment_ids:
            segments = map(self.node.GetSegmentation().GetSegment, self.segment_ids)
            return JOINED.join(segment.GetName() for segment in segments)
        return f"{self.node.GetName()} {self.key}".strip()

    def shape(self) -> Shape:
        """The voxels or the mesh, in RAS and under every parent transform. `labels` go with it."""
        if self.node.IsA("vtkMRMLModelNode"):
            return self._mesh_in_world(self._model_surface())
        if not self.segment_ids:
            return MovedImage(self._label_map(), self._to_world)
        if self.node.GetSegmentation().GetSourceRepresentationName() == "Binary labelmap":
            return MovedImage(self._segments_image(), self._to_world)
        if len(self.segment_ids) > 1:
            raise InputError("only segments that are stored as label maps can be joined")
        surface = vtk.vtkPolyData()
        slicer.vtkSlicerSegmentationsModuleLogic.GetSegmentClosedSurfaceRepresentation(
            self.node, self.segment_ids[0], surface, False
        )
        return self._mesh_in_world(surface)

    def surface(self) -> Any:
        """The whole object as polydata, as it is shown."""
        shape = self.shape()
        if isinstance(shape, vtk.vtkPolyData):
            return shape
        mesh = load_surface(shape, Selection(self.labels), whole=True).mesh
        return to_polydata(mesh.vertices, mesh.faces)

    def _empty(self) -> InputError:
        return InputError(f"'{self.name}' is empty")

    def _to_world(self, points: Points) -> Points:
        if self.node.GetParentTransformNode() is None:
            return points
        return from_polydata(
            self._mesh_in_world(to_polydata(points, np.zeros((0, 3), int)))
        ).vertices

    def _mesh_in_world(self, local: Any) -> Any:
        if local is None or not local.GetNumberOfPoints():
            raise self._empty()
        return moved_copy(local, self.node.GetParentTransformNode(), None)

    def _model_surface(self) -> Any:
        mesh = self.node.GetMesh()
        if mesh is None or mesh.IsA("vtkPolyData"):
            return mesh
        outside = vtk.vtkDataSetSurfaceFilter()
        outside.SetInputData(mesh)
        outside.Update()
        return outside.GetOutput()

    def _label_map(self) -> Image:
        if self.node.GetImageData() is None:
            raise self._empty()
        to_ras = vtk.vtkMatrix4x4()
        self.node.GetIJKToRASMatrix(to_ras)
        voxels = slicer.util.arrayFromVolume(self.node).T
        return Image(voxels[np.newaxis], slicer.util.arrayFromVTKMatrix(to_ras), space="RAS")

    def _segments_image(self) -> Image:
        """The joined segments as the one segment of an image, which knows its scan's border."""
        joined: ObjectMask | None = None
        to_ras = vtk.vtkMatrix4x4()
        for segment_id in self.segment_ids:
            image = slicer.vtkOrientedImageData()
            self.node.GetBinaryLabelmapRepresentation(segment_id, image)
            if image.IsEmpty() or not image.GetScalarRange()[1]:
                continue
            if joined is None:
                grid = image
            else:  # layers can differ in their grids
                slicer.vtkOrientedImageDataResample.ResampleOrientedImageToReferenceOrientedImage(
                    image, grid, image, False, True
                )
            voxels = vtk_to_numpy(image.GetPointData().GetScalars())
            voxels = voxels.reshape(image.GetDimensions()[::-1]).T != 0
            mask = ObjectMask(voxels, np.array(image.GetExtent()[::2]))
            joined = mask if joined is None else joined.joined(mask)
        if joined is None:
            raise self._empty()
        grid.GetImageToWorldMatrix(to_ras)
        parameter = slicer.vtkSegmentationConverter.GetReferenceImageGeometryParameterName()
        scan = Scan.parse(self.node.GetSegmentation().GetConversionParameter(parameter))
        if scan is None and self.node.GetSegmentation().GetNumberOfSegments() > 1:
            # Their shared layer is cropped to them all, and would pass for the scan.
            (box,) = find_objects(joined.voxels.view(np.uint8))
            joined = ObjectMask(joined.voxels[box], joined.corner + [axis.start for axis in box])
        matrix = slicer.util.arrayFromVTKMatrix(to_ras) @ affine(np.eye(3), joined.corner)
        layers = joined.voxels.view(np.uint8)[np.newaxis]
        return Image(layers, matrix, (Segment(self.name, 0, 1),), scan, "RAS")

    def make_translucent(self) -> None:
        """Let what lies inside the object be seen."""
        display = self.node.GetDisplayNode()
        if display is None:
            return
        for segment_id in self.segment_ids:
            opacity = min(display.GetSegmentOpacity3D(segment_id), TRANSLUCENT)
            display.SetSegmentOpacity3D(segment_id, opacity)
        if self.node.IsA("vtkMRMLModelNode"):
            display.SetOpacity(min(display.GetOpacity(), TRANSLUCENT))


def labels_of(node: Any) -> list[int]:
    """Those in a label-map node."""
    if node.GetImageData() is None:
        return []
    voxels = slicer.util.arrayFromVolume(node)
    return [int(label) for label in np.unique(voxels[voxels != 0])]


def _segment_id(node: Any, wanted: str) -> str:
    segmentation = node.GetSegmentation()
    names = {key: segmentation.GetSegment(key).GetName() for key in segmentation.GetSegmentIDs()}
    if wanted in names:
        return wanted
    found = [key for key, name in names.items() if not wanted or name == wanted]
    if len(found) != 1:
        known = listed(list(names.values())) or "none"
        raise InputError(f"choose one segment of '{node.GetName()}': it has {known}")
    return str(found[0])


def moved_copy(polydata: Any, source: Any, target: Any) -> Any:
    """Polydata from under one transform node to under another. None is the world."""
    transform = vtk.vtkGeneralTransform()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(source, target, transform)
    moved = vtk.vtkTransformPolyDataFilter()
    moved.SetInputData(polydata)
    moved.SetTransform(transform)
    moved.Update()
    return moved.GetOutput()
