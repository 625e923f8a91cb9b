import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MODULE = ROOT / "SkeletalLearning"


def files(folder):
    return {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_the_files_that_cmake_lists_are_enough_to_run(tmp_path):
    slicer = f"-DSlicer_DIR={ROOT / 'Testing' / 'host' / 'cmake'}"
    subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path, slicer, "-DBUILD_TESTING=ON"], check=True)
    shipped = tmp_path / "qt-scripted-modules"
    assert files(MODULE) - files(shipped) == {"CMakeLists.txt", "skeletal_learning/py.typed"}
    code = "import skeletal_learning as sl; print(sl.__file__, sl.fit_srep(sl.sample_shape()).quality.verdict)"
    environment = {**os.environ, "PYTHONPATH": str(shipped)}
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=environment,
        cwd=tmp_path,
        check=True,
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == [str(shipped / "skeletal_learning" / "__init__.py"), "good"]


def test_slicer_finds_one_module_with_its_icon_and_small_weights():
    assert [path.name for path in MODULE.glob("*.py")] == ["SkeletalLearning.py"]
    assert "Resources/Icons/SkeletalLearning.png" in files(MODULE)
    assert [path.stat().st_size < 5e6 for path in MODULE.rglob("*.npz")] == [True, True]
