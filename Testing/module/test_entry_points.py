"""What Slicer finds by name, the batch script, and the host's fidelity."""

import json
import os
import re
import runpy
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
import slicer

import skeletal_learning as sl
from examples import blocks
from host import widgets
from host.application import MODULE
from shapes import DATA, needs_data, write_mesh


@pytest.fixture
def entry(user):
    import SkeletalLearning

    return SkeletalLearning


def test_the_module_describes_itself_and_passes_its_self_test(entry, user, monkeypatch):
    from SkeletalLearningLib import dependencies

    monkeypatch.setattr(dependencies, "_version", lambda name: None)
    monkeypatch.setattr(slicer.app, "testingEnabled", lambda: True)
    assert entry.SkeletalLearning(SimpleNamespace()).parent.categories == ["Skeleton, topology"]
    entry.SkeletalLearningTest().runTest()
    assert user.status == ["Test passed"]


def test_a_dropped_srep_opens_but_not_in_slicersalt(entry, srep, tmp_path):
    messages = slicer.vtkMRMLMessageCollection()
    reader = entry.SkeletalLearningFileReader(SimpleNamespace(userMessages=lambda: messages))
    path = tmp_path / "left.SREP.json"
    srep.save(path)
    assert (
        reader.canLoadFileConfidence(str(path)) > 0.7 > reader.canLoadFileConfidence("a.mrk.json")
    )
    assert reader.load({"fileName": str(path)})
    boundary = slicer.util.getNode("left boundary")
    assert boundary.GetID() in reader.parent.loadedNodes
    assert slicer.util.arrayFromModelPoints(boundary) * [-1, -1, 1] == pytest.approx(
        srep.boundary.vertices
    )
    path.write_text("{}")
    assert not reader.load({"fileName": str(path)})
    assert "not a complete s-rep" in messages.GetAllMessagesAsString()
    slicer.modules.srep = object()
    assert reader.canLoadFileConfidence(str(path)) == 0


def batch(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["batch.py", *map(str, arguments)])
    monkeypatch.setattr(sys, "path", [*sys.path])
    with pytest.raises(SystemExit) as ending:
        runpy.run_path(str(MODULE / "Resources" / "Scripts" / "batch.py"), run_name="__main__")
    return ending.value.code


@pytest.mark.usefixtures("user")
def test_the_batch_script_always_exits_with_the_commands_code(monkeypatch, capsys, shape, tmp_path):
    from SkeletalLearningLib import command, dependencies

    assert batch(monkeypatch, "fit", write_mesh(tmp_path / "a.vtk", shape), "-o", tmp_path) == 0
    assert sl.load(tmp_path / "a.srep.json").quality.verdict == "good"
    assert "a: good" in capsys.readouterr().out
    assert batch(monkeypatch, "thickness", tmp_path / "a.vtk", "-o", tmp_path) == 0
    assert sl.load(tmp_path / "a.thickness.vtk").values.min() > 0
    assert batch(monkeypatch, "stats", tmp_path, "--formula", "group", "-o", tmp_path) == 1
    assert "not a finished study" in capsys.readouterr().out
    assert batch(monkeypatch, "--", "rbf", tmp_path / "absent.vtk", "-o", tmp_path) == 1
    assert batch(monkeypatch, "--install", "fit", "--no-such-option") == 2
    monkeypatch.setattr(command.shutil, "which", lambda name: os.fspath(tmp_path / "gone"))
    assert batch(monkeypatch, "demo") == 1
    monkeypatch.setattr(dependencies, "_version", lambda name: None)
    assert batch(monkeypatch, "demo") == 1
    assert "put --install first" in capsys.readouterr().err


@needs_data
def test_the_stand_ins_and_the_designer_file_use_only_what_every_slicer_has():
    real = json.loads((DATA.parent / "reference" / "slicer_api.json").read_text())["widgets"]

    def members(name, *kinds):
        found = {
            key
            for kind in kinds
            for key, member in real[name][kind].items()
            if not member.get("absent_in")
        }
        return found | (
            members(real[name]["base"], *kinds) if real[name]["base"] in real else set()
        )

    for name, stand_in in widgets.ALL.items():
        assert set(stand_in.API) <= {
            key.partition("(")[0] for key in members(name, "properties", "slots", "invokables")
        }
        assert set(stand_in.SIGNALS) <= members(name, "signals")
    for widget in ElementTree.parse(MODULE / "Resources" / "UI" / "SkeletalLearning.ui").iter(
        "widget"
    ):
        if widget.get("class") in real:
            used = {each.get("name") for each in widget.findall("property")} - {
                "text",
                "toolTip",
                "minimumSize",
            }
            assert used <= members(widget.get("class"), "properties")


def test_the_catalogue_entry_and_the_urls_name_one_repository():
    root = MODULE.parent
    entry = json.loads((root / "SkeletalLearning.json").read_text())
    assert {"$schema", "category", "scm_url"} <= set(entry)
    repository = entry["scm_url"].removesuffix(".git")
    assert repository.rpartition("/")[2].startswith("Slicer")
    settings = dict(
        re.findall(r'set\(EXTENSION_(\w+) "([^"]*)"', (root / "CMakeLists.txt").read_text())
    )
    assert settings["HOMEPAGE"] == f"{repository}#readme"
    for url in [settings["ICONURL"], *settings["SCREENSHOTURLS"].split()]:
        assert (root / url.removeprefix(f"{repository}/raw/{entry['scm_revision']}/")).is_file()
    assert (settings["DEPENDS"], entry["build_dependencies"]) == ("NA", [])


def test_the_console_example_runs(user, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = blocks("slicer.md", "python")[0]
    exec(example, {})
    assert (tmp_path / "exported" / "Sample.rbf.npz").exists()
    assert user.messages == []


def test_a_scene_of_format_version_1_opens_and_exports(scene, ui, widget, tmp_path):
    assert scene.mrml.ReadFromMRB(
        str(MODULE.parent / "Testing" / "stored" / "version-1" / "scene.mrb")
    )
    assert (ui.linesSpinBox.value, ui.inputSelector.currentNode().GetName()) == (8, "Sample")
    assert "A good fit" in ui.verdictLabel.text
    widget.logic.export(slicer.util.getNode("Sample sheet"), tmp_path)
    assert sl.load(tmp_path / "Sample.srep.json").grid.lines == 8
