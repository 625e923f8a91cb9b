import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

REQUIRED = bool(os.environ.get("SKELETAL_LEARNING_REQUIRE_HOST"))
collect_ignore_glob = [] if REQUIRED or find_spec("slicer_core") else ["test_*.py"]


@pytest.fixture
def scene(tmp_path_factory):
    from host.scene import Scene

    return Scene(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def logic(scene):
    from SkeletalLearningLib.logic import SkeletalLearningLogic

    return SkeletalLearningLogic()


@pytest.fixture(scope="session")
def opengl():
    """VTK crashes where it cannot render, so try in another process."""
    code = "import vtk; window = vtk.vtkRenderWindow(); window.SetOffScreenRendering(1); window.Render()"
    if not REQUIRED and subprocess.run([sys.executable, "-c", code], check=False, capture_output=True).returncode:
        pytest.skip("needs off-screen OpenGL")
