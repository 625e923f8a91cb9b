"""The Slicer module's entry. Slicer finds these classes by their names."""

from __future__ import annotations

from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

from SkeletalLearningLib import logic, reader


class SkeletalLearning(ScriptedLoadableModule):
    """The module's description."""

    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("Skeletal Learning")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Skeleton, topology")]
        parent.contributors = ["The SkeletalLearning developers"]
        parent.helpText = _(
            "Fits an s-rep, skeletal points or an RBF surface to a model, a segment or a label, "
            "and maps its thickness. Runs, reviews and tests whole studies. "
            "Press Load sample and then Apply to try it."
        )
        parent.acknowledgementText = _(
            "After Khargonkar, Paniagua and Vicory, "
            "Skeletal point representations with geometric deep learning; "
            "and Lu, Ren, Kolagunda and Kambhamettu, Neural network shape."
        )


class SkeletalLearningLogic(ScriptedLoadableModuleLogic, logic.SkeletalLearningLogic):
    """The logic, with the module's parameter node."""


class SkeletalLearningWidget(ScriptedLoadableModuleWidget):
    """The panel."""

    def setup(self) -> None:
        """Build it, when the user first opens the module."""
        from SkeletalLearningLib.panel.panel import Panel

        super().setup()
        widget = slicer.util.loadUI(self.resourcePath("UI/SkeletalLearning.ui"))
        self.layout.addWidget(widget)
        self.logic = SkeletalLearningLogic()
        self.panel = Panel(widget, self.logic, self.logic.getParameterNode)

    def enter(self) -> None:
        """Catch up with what changed while another module was open."""
        self.panel.attach()

    def cleanup(self) -> None:
        """Let go, before a reload or at exit."""
        self.panel.cleanup()


class SkeletalLearningFileReader(reader.FileReader):
    """Opens results that are dropped on Slicer."""


class SkeletalLearningTest(ScriptedLoadableModuleTest):
    """The self-test, for Reload and Test."""

    def runTest(self) -> None:
        """Run every test."""
        self.setUp()
        self.test_the_sample()

    def setUp(self) -> None:
        """Start from an empty scene."""
        slicer.mrmlScene.Clear()

    def test_the_sample(self) -> None:
        """Each kind of result encloses the sample's volume."""
        from skeletal_learning.geometry.polydata import from_polydata

        fitter = SkeletalLearningLogic()
        sample = fitter.load_sample()
        volume = from_polydata(sample.GetPolyData()).volume
        for fit, role in (
            (fitter.fit_srep, "boundary"),
            (fitter.fit_skeletal_points, "spheres"),
            (fitter.fit_rbf, "RBF surface"),
            (fitter.thickness, "thickness map"),
        ):
            enclosed = from_polydata(fit(sample).nodes[role].GetPolyData()).volume
            self.assertAlmostEqual(enclosed / volume, 1, delta=0.08)  # noqa: PT009
        self.delayDisplay(_("Test passed"))
