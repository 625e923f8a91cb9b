"""A real MRML scene with the module logics that the product and its tests use."""

import numpy as np
import slicer
import vtk


@vtk.calldata_type(vtk.VTK_OBJECT)
def _remove_its_item(scene, event, node):
    """The application keeps the subject hierarchy in step with the scene."""
    if scene and not scene.IsClosing() and node.IsA("vtkMRMLStorableNode"):
        hierarchy = scene.GetSubjectHierarchyNode()
        if item := hierarchy.GetItemByDataNode(node):
            hierarchy.RemoveItem(item, False, False)


class Scene:
    def __init__(self, cache):
        self.cache = cache
        self.mrml = slicer.mrmlScene = slicer.vtkMRMLScene()
        self.application = slicer.vtkSlicerApplicationLogic()
        self.application.SetMRMLScene(self.mrml)
        self.application.SetHomeDirectory(str(cache))
        self.application.SetShareDirectory("share")
        manager, files = slicer.vtkDataIOManager(), slicer.vtkCacheManager()
        files.SetRemoteCacheDirectory(str(cache))
        manager.SetCacheManager(files)
        self.mrml.SetDataIOManager(manager)
        self.models = self._logic("Models", slicer.vtkSlicerModelsLogic())
        self.volumes = self._logic("Volumes", slicer.vtkSlicerVolumesLogic())
        self.segmentations = self._logic(
            "Segmentations", slicer.vtkSlicerSegmentationsModuleLogic()
        )
        self.colours = self._logic("Colors", slicer.vtkSlicerColorLogic())
        self._add_viridis()
        self._add_label_colours()
        self.mrml.AddObserver(self.mrml.NodeAboutToBeRemovedEvent, _remove_its_item)

    def _add_label_colours(self):
        """In place of the label maps' default table, which is in a file too."""
        table = slicer.vtkMRMLColorTableNode()
        table.SetTypeToLabels()
        table.SetSingletonTag("FileGenericColors.txt")
        table.SetSaveWithScene(False)
        self.mrml.AddNode(table)

    def _add_viridis(self):
        """The application reads this table from a file that its libraries do not ship, so approximate it."""
        anchors = (
            np.array([[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]])
            / 255
        )
        table = slicer.vtkMRMLColorTableNode()
        table.SetTypeToUser()
        table.SetSingletonTag("FileViridis.txt")
        table.SetSaveWithScene(False)
        table.SetNumberOfColors(256)
        for index in range(256):
            table.SetColor(
                index,
                str(index),
                *(np.interp(index, np.linspace(0, 255, 5), each) for each in anchors.T),
                1,
            )
        self.mrml.AddNode(table)

    def _logic(self, name, logic):
        logic.SetMRMLApplicationLogic(self.application)
        logic.SetMRMLScene(self.mrml)
        self.application.SetModuleLogic(name, logic)
        return logic

    def add_model(self, polydata, name):
        node = self.models.AddModel(polydata)
        node.SetName(name)
        return node

    def add_label_map(self, path):
        return self.volumes.AddArchetypeVolume(str(path), path.name.split(".")[0], 1)

    def add_segmentation(self, label_map):
        node = self.mrml.AddNewNodeByClass("vtkMRMLSegmentationNode", "Segmentation")
        node.CreateDefaultDisplayNodes()
        assert self.segmentations.ImportLabelmapToSegmentationNode(label_map, node)
        return node

    def put_under(self, node, matrix):
        transform = self.mrml.AddNewNodeByClass("vtkMRMLLinearTransformNode")
        transform.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(matrix))
        node.SetAndObserveTransformNodeID(transform.GetID())
        return transform
