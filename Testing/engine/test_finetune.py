import json

import numpy as np
import pytest

import skeletal_learning as sl
from shapes import motion, save_unusual_srep, write_mesh
from skeletal_learning.training import loop


@pytest.fixture
def folder(shape, tmp_path):
    for index in range(4):
        write_mesh(
            tmp_path / "shapes" / f"{index}.vtk",
            shape.transformed(motion(index) @ np.diag([1, 1 + index / 30, 1, 1])),
        )
    return tmp_path / "shapes"


def test_a_users_own_sreps_are_learned(folder, tmp_path):
    for path in sorted(folder.iterdir()):
        save_unusual_srep(path)
    for network in ("srep", "points"):
        result = sl.finetune(folder, tmp_path / "out", network=network, steps=30, batch=4)
        assert result.error_after_mm < 0.9 * result.error_before_mm
        assert (
            len(result.training_shapes),
            len(result.validation_shapes),
            result.model_labelled,
        ) == (3, 1, ())
    assert (
        sl.fit_srep(folder / "0.vtk", model=tmp_path / "out" / "srep.npz").quality.verdict == "good"
    )


def test_it_says_when_it_made_things_worse_and_what_it_left_out(run, folder, srep, tmp_path):
    srep.save(folder / "0.srep.json")
    code, out, err = run(
        "finetune", folder, "--steps", 3, "--batch", 2, "--rate", 0.05, "-o", tmp_path / "out"
    )
    assert code == 1
    assert "3 were model-labelled" in out
    assert "worse" in err
    assert "0.srep.json does not lie on this shape" in err
    assert json.loads((tmp_path / "out" / "srep.finetune.json").read_text())["improved"] is False


def test_it_resumes_but_not_onto_other_shapes(folder, tmp_path, monkeypatch):
    def stop(stage, done, total, remark):
        if (stage, done) == ("training", 3):
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    options = {"network": "points", "steps": 6, "batch": 2}
    with pytest.raises(KeyboardInterrupt):
        sl.finetune(folder, tmp_path / "broken", progress=stop, **options)
    resumed, whole = (
        sl.finetune(folder, tmp_path / name, **options) for name in ("broken", "whole")
    )
    assert (resumed.error_before_mm, resumed.error_after_mm) == (
        whole.error_before_mm,
        whole.error_after_mm,
    )
    (folder / "3.vtk").unlink()
    with pytest.raises(sl.InputError, match="other settings"):
        sl.finetune(folder, tmp_path / "whole", **options)
    with pytest.raises(sl.InputError, match="overwrite"):
        sl.finetune(folder, tmp_path / "whole", model=whole.weights, **options)
