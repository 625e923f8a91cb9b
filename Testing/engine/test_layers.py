"""Imports point one way. Those inside functions, and those for types alone, count too."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import find_spec, resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ENGINE = ROOT / "SkeletalLearning" / "skeletal_learning"
# A package may import itself and those on later lines.
LAYERS = [
    {"__init__", "__main__"},
    {"cli"},
    {"comparison", "sample"},
    {"loading"},
    {"study", "training"},
    {"srep", "points", "rbf", "local_thickness"},
    {"results", "network", "surface", "stats"},
    {"io", "parallel"},
    {"geometry"},
    {"options"},
    {"errors", "findings", "progress", "version"},
]
DEPTHS = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


def module_name(path):
    return ".".join(path.relative_to(ENGINE.parent).with_suffix("").parts)


MODULES = {module_name(path): path for path in ENGINE.rglob("*.py")}


def imports(name):
    """The full name of every module that this one imports."""
    for node in ast.walk(ast.parse(MODULES[name].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            home = resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
            for alias in node.names:
                candidates = (f"{home}.{alias.name}", f"{home}.__init__")
                yield next((module for module in candidates if module in MODULES), home)


GRAPH = {
    name: {other for other in imports(name) if other.startswith(ENGINE.name)} for name in MODULES
}


def test_every_package_is_listed_and_every_import_resolves():
    assert {name.split(".")[1] for name in MODULES} == set(DEPTHS)
    assert set().union(*GRAPH.values()) <= set(MODULES)


def test_imports_point_one_way():
    for name, others in GRAPH.items():
        for other in others:
            own, target = name.split(".")[1], other.split(".")[1]
            assert own == target or DEPTHS[target] > DEPTHS[own], (name, other)


def test_no_modules_import_each_other_in_a_circle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(MODULES)


def test_the_engine_never_imports_slicer():
    libraries = {other.split(".")[0] for name in MODULES for other in imports(name)}
    assert not libraries & {"slicer", "qt", "ctk", "vtk"}


def test_only_the_command_line_names_its_flags():
    for name, path in MODULES.items():
        assert ".cli." in name or not re.search(r"--[a-z]{3}", path.read_text(encoding="utf-8")), (
            name
        )


@pytest.mark.skipif(not find_spec("mypy"), reason="needs mypy")
def test_mypy_rejects_a_misspelt_verdict(tmp_path):
    code = "from skeletal_learning.findings import verdict_of\nverdict_of([]) == 'faild'"
    (tmp_path / "typo.py").write_text(code)
    command = [sys.executable, "-m", "mypy", "--cache-dir", tmp_path, tmp_path / "typo.py"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert "Non-overlapping equality check" in done.stdout
