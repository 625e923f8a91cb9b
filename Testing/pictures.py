"""Redraw the icon and the pictures in docs/images: `python Testing/pictures.py`."""

import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "SkeletalLearning"))

import slicer
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter

from host import application
from host.pythonqt import unwrap
from host.scene import Scene
from host.views import SliceView, ThreeDView

IMAGES = ROOT / "docs" / "images"
EYE = (0.85, -0.32, 0.75), (0, 0, 1)


def image(view):
    pixels = view.capture()[::-1].copy()
    return QImage(
        pixels.data,
        pixels.shape[1],
        pixels.shape[0],
        pixels.strides[0],
        QImage.Format.Format_RGB888,
    ).copy()


def in_3d(size, zoom, centre=(0, 0), eye=EYE):
    view.window.SetSize(*size)
    view.look_from(*eye, zoom=zoom)
    view.renderer.GetActiveCamera().SetWindowCenter(*centre)
    return image(view)


def beside(*images):
    whole = QImage(
        sum(each.width() for each in images),
        max(each.height() for each in images),
        QImage.Format.Format_RGB888,
    )
    whole.fill(Qt.GlobalColor.white)
    painter = QPainter(whole)
    for index, each in enumerate(images):
        painter.drawImage(sum(before.width() for before in images[:index]), 0, each)
    painter.end()
    return whole


def panel():
    for _ in range(2):  # collapsed sections shrink as they are first painted
        application.application.processEvents()
        unwrap(widget.parent).grab()
    unwrap(widget.parent).resize(500, 600)
    return unwrap(widget.parent).grab().toImage()


with tempfile.TemporaryDirectory() as cache:
    scene = Scene(cache)
    view = ThreeDView(scene)
    application.install(scene)
    widget = application.open_panel()
    ui = widget.panel.ui
    application.click(ui.sampleButton)
    application.click(ui.applyButton)
    in_3d((1200, 520), 2.0, (0.16, -0.05)).save(str(IMAGES / "srep.png"))
    controls = panel()
    slices = SliceView(scene, (0, 0, 0), 45, (560, controls.height()))
    beside(controls, image(slices)).save(str(IMAGES / "panel.png"))
    slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(
        slicer.util.getNode("Sample sheet")
    ).SetVisibility(False)
    icon = in_3d((512, 512), 1.2, (-0.08, -0.05), eye=((0.3, -0.3, 1), (-1, 1, 0)))
    icon.scaled(128, 128, mode=Qt.TransformationMode.SmoothTransformation).save(
        str(application.MODULE / "Resources/Icons/SkeletalLearning.png")
    )

    sample = slicer.util.getNode("Sample")
    for node in slicer.util.getNodesByClass("vtkMRMLModelNode"):
        node.SetDisplayVisibility(node is sample)
    shown = widget.logic.fit_skeletal_points(sample)
    points = in_3d((600, 360), 1.7)
    for node in shown.nodes.values():
        scene.mrml.RemoveNode(node)
    widget.logic.colour_by_error(widget.logic.fit_rbf(sample, units=400).nodes["RBF surface"])
    sample.SetDisplayVisibility(False)
    beside(points, in_3d((600, 360), 1.55, (0.14, -0.1))).save(str(IMAGES / "points-and-rbf.png"))

    for node in slicer.util.getNodesByClass("vtkMRMLModelNode"):
        scene.mrml.RemoveNode(node)
    application.click(ui.sampleStudyButton)
    application.wait_for(lambda: ui.sampleStudyButton.enabled)
    ui.jobFrame.visible = False
    for button in (ui.nextButton, ui.acceptButton, ui.excludeButton):
        application.click(button)
    controls = panel()
    centre = slicer.util.arrayFromModelPoints(slicer.util.getNode("sub-* boundary")).mean(0)
    label_map = slicer.util.getNodesByClass("vtkMRMLLabelMapVolumeNode")[0]
    slices.logic.GetSliceNode().JumpSliceByCentering(*centre)
    slices.logic.GetSliceNode().SetFieldOfView(56, 60, 1)
    slices.show_label_map(label_map)
    beside(controls, image(slices)).save(str(IMAGES / "review.png"))
    application.click(ui.mapButton)
    controls = panel()
    mean = in_3d((660, controls.height()), 1.15, (0.15, 0), eye=((0, 0, 1), (0, 1, 0)))
    beside(controls, mean).save(str(IMAGES / "statistics.png"))
    widget.cleanup()
    slices.close()
    view.close()
