"""Off-screen views drawn by Slicer's own displayable managers."""

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy


class View:
    def __init__(self, scene, node, factory, managers, size):
        factory.SetMRMLApplicationLogic(scene.application)
        for name in managers:
            if not factory.IsDisplayableManagerRegistered(name):
                factory.RegisterDisplayableManager(name)
        self.renderer, self.window = vtk.vtkRenderer(), vtk.vtkRenderWindow()
        self.window.SetOffScreenRendering(True)
        self.window.SetMultiSamples(0)
        self.window.SetSize(*size)
        self.window.AddRenderer(self.renderer)
        self.interactor = vtk.vtkRenderWindowInteractor()
        self.interactor.SetRenderWindow(self.window)
        self.group = slicer.vtkMRMLDisplayableManagerGroup()
        self.group.Initialize(factory, self.renderer)
        self.group.SetMRMLDisplayableNode(node)

    def capture(self, path=None):
        """The view's pixels, bottom row first; also written as a PNG if a path is given."""
        self.window.Render()
        grab = vtk.vtkWindowToImageFilter()
        grab.SetInput(self.window)
        grab.ReadFrontBufferOff()
        grab.Update()
        if path:
            writer = vtk.vtkPNGWriter()
            writer.SetInputData(grab.GetOutput())
            writer.SetFileName(str(path))
            writer.Write()
        return (
            vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars())
            .reshape(*self.window.GetSize()[::-1], 3)
            .copy()
        )

    def close(self):
        self.group.SetMRMLDisplayableNode(None)
        self.window.Finalize()


class ThreeDView(View):
    def __init__(self, scene, size=(600, 400)):
        self.logic = slicer.vtkMRMLViewLogic()
        self.logic.SetMRMLApplicationLogic(scene.application)
        self.logic.SetMRMLScene(scene.mrml)
        node = self.logic.AddViewNode("1")
        node.SetBoxVisible(False)
        node.SetAxisLabelsVisible(False)
        node.SetBackgroundColor(0.10, 0.11, 0.14)
        node.SetBackgroundColor2(0.20, 0.22, 0.28)
        managers = [
            f"vtkMRML{name}DisplayableManager"
            for name in ("Camera", "View", "Model", "ColorLegend")
        ]
        factory = slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance()
        super().__init__(
            scene, node, factory, [*managers, "vtkMRMLSegmentationsDisplayableManager3D"], size
        )

    def look_from(self, direction, up, zoom=1.0):
        camera = self.renderer.GetActiveCamera()
        camera.SetPosition(*np.add(camera.GetFocalPoint(), direction))
        camera.SetViewUp(*up)
        self.renderer.ResetCamera()
        camera.Dolly(zoom)
        self.renderer.ResetCameraClippingRange()


class SliceView(View):
    def __init__(self, scene, centre, field_of_view, size=(400, 400)):
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene.mrml)
        self.logic = slicer.vtkMRMLSliceLogic()
        self.logic.SetMRMLApplicationLogic(scene.application)
        self.logic.SetMRMLScene(scene.mrml)
        node = self.logic.AddSliceNode("Red")
        node.SetOrientation("Axial")
        managers = [
            "vtkMRMLModelSliceDisplayableManager",
            "vtkMRMLSegmentationsDisplayableManager2D",
        ]
        super().__init__(
            scene,
            node,
            slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance(),
            managers,
            size,
        )
        self.logic.ResizeSliceNode(*size)
        node.SetFieldOfView(field_of_view, field_of_view * size[1] / size[0], 1)
        node.JumpSliceByCentering(*centre)

    def show_label_map(self, node):
        """Draw the slice's image under the displayable managers' actors, as the application does."""
        self.logic.GetSliceCompositeNode().SetLabelVolumeID(node.GetID())
        self.logic.GetSliceCompositeNode().SetLabelOpacity(0.5)
        mapper = vtk.vtkImageMapper()
        mapper.SetColorWindow(255)
        mapper.SetColorLevel(127.5)
        mapper.SetInputConnection(self.logic.GetImageDataConnection())
        actor = vtk.vtkActor2D()
        actor.SetMapper(mapper)
        actor.GetProperty().SetDisplayLocationToBackground()
        self.renderer.AddViewProp(actor)
