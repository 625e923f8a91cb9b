"""Options are declared once, and stored formats do not follow the classes."""

import inspect
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

import skeletal_learning as sl
from skeletal_learning.cli.main import parser
from skeletal_learning.options import Options, option, whole
from skeletal_learning.study.options import StudyOptions
from skeletal_learning.surface.selection import Selection

STORED = Path(__file__).resolve().parent.parent / "stored" / "version-1"


@pytest.mark.parametrize(
    ("command", "function"),
    [
        ("fit a", "fit_srep"),
        ("points a", "fit_skeletal_points"),
        ("rbf a", "fit_rbf"),
        ("compare a b", "compare"),
        ("cohort a", "fit_cohort"),
        ("finetune a", "finetune"),
    ],
)
def test_each_function_takes_its_commands_options_with_the_same_defaults(command, function):
    args = parser().parse_args([*command.split(), "-o", "out"])
    function = getattr(sl, function)
    parameters = inspect.signature(function).parameters
    for name in args.option_names:
        if name != "overwrite" or "output" in parameters:
            assert parameters[name].default == getattr(args, name)
            assert f"{name}: " in function.__doc__


def test_a_misspelt_keyword_is_not_ignored():
    with pytest.raises(TypeError, match="line"):
        sl.fit_srep(sl.sample_shape(), line=12)


def test_options_survive_a_command_line_and_a_file():
    options = StudyOptions(refine=False, model="a b.npz", lines=12, scale=True)
    selection = Selection((3, 4), part=2)
    args = parser().parse_args(
        ["cohort", "a", "-o", "b", *options.arguments(), *selection.arguments()]
    )
    assert (StudyOptions.of(vars(args)), Selection.of(vars(args))) == (options, selection)
    assert StudyOptions.of(json.loads(json.dumps(options.record()))) == options


def test_renaming_a_field_changes_no_name_that_users_see():
    @dataclass(frozen=True)
    class Renamed(Options):
        spokes_around: int = option("lines", 24, whole(6), "")

    renamed = Renamed.of({"lines": "12"})
    assert (renamed.record(), renamed.arguments()) == ({"lines": 12}, ["--lines=12"])


def test_keys_from_a_later_release_are_not_damage(tmp_path):
    def with_more(content):
        if isinstance(content, dict):
            more = {
                key: value if key == "covariates" else with_more(value)
                for key, value in content.items()
            }
            return {**more, "added later": 1}
        return list(map(with_more, content)) if isinstance(content, list) else content

    folder = shutil.copytree(STORED, tmp_path / "stored")
    for path in (folder / "study/study.json", folder / "sample.srep.json"):
        path.write_text(json.dumps(with_more(json.loads(path.read_text()))))
    assert sl.load(folder / "study").summary() == "2 good, 0 check, 0 failed"
    assert (
        sl.load(folder / "sample.srep.json").quality == sl.load(STORED / "sample.srep.json").quality
    )


def test_a_doubt_stored_only_in_words_keeps_its_verdict_reason_and_notes(tmp_path):
    content = json.loads((STORED / "sample.srep.json").read_text())
    words = {"verdict": "check", "reason": "it was cut", "notes": ["it was cut", "a speck"]}
    content["SkeletalLearning"]["quality"] |= words
    (tmp_path / "a.srep.json").write_text(json.dumps(content))
    sl.load(tmp_path / "a.srep.json").save(tmp_path / "b.srep.json")
    quality = sl.load(tmp_path / "b.srep.json").quality
    assert (quality.verdict, quality.reason, list(quality.notes)) == tuple(words.values())


def test_each_interface_names_the_option_that_mends_an_error(run):
    with pytest.raises(sl.InputError, match=r"not 7 \(lines=\)$") as error:
        sl.fit_srep(sl.sample_shape(), lines=7)
    assert "--" not in error.value.message
    assert run("fit", "a.vtk", "--lines", 7, "-o", "out")[2].endswith("not 7 (--lines)\n")
    event = json.loads(run("fit", "a.vtk", "--lines", 7, "--events", "-o", "out")[1])
    assert (event["text"], event["option"]) == (error.value.message, "lines")
