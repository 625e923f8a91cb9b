import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from shapes import ellipsoid, joined, voxelised, write_nifti

RAS = np.diag([-1.0, -1, 1, 1])
REQUIRED = bool(os.environ.get("SKELETAL_LEARNING_REQUIRE_HOST"))
collect_ignore_glob = [] if REQUIRED or find_spec("slicer_core") else ["test_*.py"]


if (
    not collect_ignore_glob
    and not REQUIRED
    and subprocess.run(
        [sys.executable, "-c", "import PySide6.QtWidgets"], check=False, capture_output=True
    ).returncode
):
    collect_ignore_glob = [
        "test_panel*.py",
        "test_dependencies.py",
        "test_entry_points.py",
    ]  # Qt's system libraries are absent


@pytest.fixture
def scene(tmp_path_factory):
    from host.scene import Scene

    return Scene(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def user(scene):
    """What the user has been told, and how they answer. Any fault that Qt would have swallowed fails the test."""
    from host import application, pythonqt, widgets

    application.user.__init__(messages=[], answer=application.OK, status=[], charts=[])
    application.install(scene)
    pythonqt.faults.clear()
    yield application.user
    widgets.release()
    assert not pythonqt.faults, "\n".join(pythonqt.faults)


@pytest.fixture
def widget(user):
    from host.application import open_panel

    widget = open_panel()
    yield widget
    widget.cleanup()


@pytest.fixture
def ui(widget):
    return widget.panel.ui


@pytest.fixture
def logic(scene):
    from SkeletalLearningLib.logic import SkeletalLearningLogic

    return SkeletalLearningLogic()


@pytest.fixture
def two_labels(scene, shape, tmp_path):
    """A label map of the shape, as 17, and an ellipsoid, as 53."""
    mask, matrix = voxelised(joined(shape, ellipsoid((8, 6, 4), (40, 0, 0))).transformed(RAS))
    x = matrix[0, 3] + np.arange(len(mask))[:, None, None]
    return scene.add_label_map(
        write_nifti(
            tmp_path / "aseg.nii", (mask * np.where(x < -28, 53, 17)).astype(np.int16), matrix
        )
    )


@pytest.fixture(scope="session")
def opengl():
    """VTK crashes where it cannot render, so try in another process."""
    code = "import vtk; window = vtk.vtkRenderWindow(); window.SetOffScreenRendering(1); window.Render()"
    if (
        not REQUIRED
        and subprocess.run(
            [sys.executable, "-c", code], check=False, capture_output=True
        ).returncode
    ):
        pytest.skip("needs off-screen OpenGL")
