"""Redraw the pictures in docs/images: `python Testing/pictures.py`."""

import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "SkeletalLearning"))

import skeletal_learning as sl
from host.scene import Scene
from host.views import ThreeDView
from SkeletalLearningLib.logic import SkeletalLearningLogic

IMAGES = ROOT / "docs" / "images"

with tempfile.TemporaryDirectory() as cache:
    scene = Scene(cache)
    view = ThreeDView(scene, (1200, 520))
    model = scene.add_model(sl.sample_shape(), "Sample")
    model.GetDisplayNode().SetColor(0.9, 0.9, 0.95)
    SkeletalLearningLogic().fit_srep(model)
    view.look_from((0.85, -0.32, 0.75), (0, 0, 1), zoom=2.0)
    view.renderer.GetActiveCamera().SetWindowCenter(0.16, -0.05)
    view.capture(IMAGES / "srep.png")
    view.close()
