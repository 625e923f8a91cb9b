import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MODULE = ROOT / "SkeletalLearning"
# A package may import those of its own layer and of the layers after it.
LAYERS = [
    {"cli"},
    {"cohort", "comparison", "finetuning", "loading", "sample"},
    {"srep", "points", "rbf", "training"},
    {"network", "io"},
    {"geometry"},
]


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


def test_imports_point_one_way_and_never_at_slicer():
    depth = {name: index for index, layer in enumerate(LAYERS) for name in layer}
    for path in (MODULE / "skeletal_learning").rglob("*.py"):
        parts = path.relative_to(MODULE / "skeletal_learning").with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts) and node.module:
                assert depth.get(node.module.split(".")[0], len(LAYERS)) >= depth.get(
                    parts[0], 0
                ), (path, node.module)
            elif isinstance(node, (ast.Import, ast.ImportFrom)):
                assert not {getattr(node, "module", ""), *(each.name for each in node.names)} & {
                    "slicer",
                    "qt",
                    "vtk",
                }, path
