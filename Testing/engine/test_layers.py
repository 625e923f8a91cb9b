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
# In each package, a module or a subpackage may import itself and those on later lines.
LAYERS = {
    "skeletal_learning": [
        {"__init__", "__main__"},
        {"cli"},
        {"cohort", "comparison", "sample_bone"},
        {"sample"},
        {"report", "loading"},
        {"norms"},
        {"analysis"},
        {"carrying"},
        {"study", "training"},
        {"roster", "srep", "points", "rbf"},
        {"local_thickness"},
        {"results", "network", "surface", "stats"},
        {"io", "parallel"},
        {"geometry"},
        {"options"},
        {"errors", "findings", "measures", "progress", "version"},
        {"records", "grouping", "sides"},
    ],
    "skeletal_learning.study": [
        {"__init__", "run"},
        {"folder"},
        {"finished"},
        {"representations"},
        {"sreps", "surfaces"},
        {"seam", "options"},
    ],
    "skeletal_learning.report": [
        {"__init__", "statistics", "assessment"},
        {"study"},
        {"panels", "viewing"},
        {"maps"},
        {"advice", "methods", "pages", "views"},
    ],
}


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


def test_every_import_resolves_and_every_package_with_subpackages_has_layers():
    assert set().union(*GRAPH.values()) <= set(MODULES)
    packages = {name.rpartition(".")[0] for name in MODULES}
    assert {name.rpartition(".")[0] for name in packages} - {""} == set(LAYERS)


@pytest.mark.parametrize("package", LAYERS)
def test_imports_point_one_way(package):
    depths = {name: depth for depth, layer in enumerate(LAYERS[package]) for name in layer}
    parts = {
        name: name.removeprefix(f"{package}.").split(".")[0]
        for name in MODULES
        if name.startswith(f"{package}.")
    }
    assert set(parts.values()) == set(depths)
    for name, own in parts.items():
        for other in GRAPH[name] & parts.keys():
            assert own == parts[other] or depths[parts[other]] > depths[own], (name, other)


def importers(pattern, among):
    return {
        name.removeprefix("skeletal_learning.")
        for name, others in GRAPH.items()
        if re.match(rf"skeletal_learning\.({among})\.", name)
        and any(re.match(rf"skeletal_learning\.({pattern})\.", other) for other in others)
    }


def test_all_that_a_study_knows_of_sreps_lies_behind_the_seam():
    knowing = importers(r"srep|study\.sreps", "roster|study|analysis|report|stats")
    outside = {name for name in knowing if not name.startswith("study.sreps.")}
    assert outside == {"study.options", "study.representations"}


def test_all_that_a_study_knows_of_surfaces_lies_behind_the_seam():
    knowing = importers(r"study\.surfaces", "roster|study|analysis|carrying|report|stats")
    outside = {name for name in knowing if not name.startswith("study.surfaces.")}
    assert outside == {"study.representations"}


def test_the_panel_knows_a_study_by_its_public_names_and_options():
    for path in ENGINE.with_name("SkeletalLearningLib").rglob("*.py"):
        pattern = r"skeletal_learning\.(?:roster|study|analysis|report)\.(?!options)\w+"
        assert not re.findall(pattern, path.read_text(encoding="utf-8")), path


def test_the_roster_knows_no_geometry():
    assert not importers("geometry", "roster")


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
