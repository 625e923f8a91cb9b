import subprocess
import sys

import numpy as np
import pytest
import torch

import skeletal_learning as sl
from shapes import polydata
from skeletal_learning.geometry.rays import contains
from skeletal_learning.io.storage import read_archive, write_archive
from skeletal_learning.network import devices
from skeletal_learning.network.encoder import Level, SetAbstraction
from skeletal_learning.network.head import ConvexHead
from skeletal_learning.network.weights_file import read_weights, weights_path
from skeletal_learning.srep.prediction import NETWORK_GRID as GRID
from skeletal_learning.srep.prediction import new_srep_network, srep_network
from skeletal_learning.training import loop
from skeletal_learning.training.from_scratch import train
from skeletal_learning.training.generator import Warp, random_shape
from skeletal_learning.training.options import Schedule, ScratchOptions
from skeletal_learning.training.srep_loss import SRepLoss
from skeletal_learning.training.srep_training import srep_example


def train_srep(folder, schedule, progress=lambda *report: None):
    options = ScratchOptions(device="cpu", steps=schedule.steps, rate=3e-3, shapes=4)
    return read_weights(
        "srep", new_srep_network, train(folder, options, schedule, progress=progress)
    ).state_dict()


def test_set_abstraction_matches_grouping_first():
    torch.manual_seed(0)
    layer, points, features = (
        SetAbstraction(5, Level(6, (0.4, 0.9), (3, 7), 8)),
        torch.rand(2, 30, 3),
        torch.rand(2, 30, 5),
    )
    expected = torch.empty(2, 6, 8)
    for shape, centre, scale in np.ndindex(2, 6, 2):
        radius, half = layer.level.radii[scale], slice(4 * scale, 4 * scale + 4)
        offsets = points[shape] - points[shape, centre]
        ball = [
            i
            for i in offsets.norm(dim=1).argsort()[: layer.level.neighbours[scale]].tolist()
            if offsets[i].norm() <= radius
        ]
        expected[shape, centre, half] = (
            layer.features(features[shape, ball]) + layer.offsets(offsets[ball] / radius)
        )[:, half].amax(0)
    assert torch.allclose(layer(points, features), layer.mix(expected), atol=1e-5)


def test_the_head_gives_convex_combinations():
    points = torch.rand(2, 30, 3)
    out, weights = ConvexHead(4, 9)(points, torch.randn(2, 30, 4))
    assert weights.min() >= 0
    assert torch.allclose(weights.sum(-1), torch.ones(2, 9))
    assert torch.allclose(out, (weights[..., None] * points[:, None]).sum(2), atol=1e-6)


def test_the_loss_ignores_which_turn_the_label_has():
    cloud, control_points = (
        torch.tensor(each).float()[None] for each in srep_example(np.random.default_rng(0))
    )
    losses = [
        SRepLoss()(
            control_points.expand(4, 1, -1, 3), cloud, control_points[:, turn], anchored=False
        )
        for turn in GRID.symmetries
    ]
    assert [each["label"].item() for each in losses] == pytest.approx([0] * 4, abs=0.002)
    assert (
        SRepLoss()(1.1 * control_points.expand(4, 1, -1, 3), cloud, control_points, anchored=False)[
            "surface"
        ]
        > 2 * losses[0]["surface"]
    )


def test_generated_sheets_are_inside_and_folds_are_caught():
    shapes = [random_shape(np.random.default_rng(seed), GRID) for seed in range(40)]
    assert (
        np.mean(
            [contains(mesh, control_points[: GRID.sheet_size]) for mesh, control_points in shapes]
        )
        > 0.99
    )
    assert not Warp(0.5, 0.2).folds()
    assert Warp(0.5, 0.2, turning=np.outer([0, 0, 2.5], np.eye(5)[0])).folds()


def test_training_learns_and_resumes_to_the_same_weights(tmp_path, monkeypatch):
    schedule, losses = Schedule(steps=24, batch=4), []

    def stop(stage, done, total, remark):
        if (stage, done) == ("training", 9):
            raise KeyboardInterrupt

    def listen(stage, done, total, remark):
        losses.extend(map(float, remark.split()[3:4]))

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train_srep(tmp_path / "broken", schedule, stop)
    monkeypatch.undo()
    whole = train_srep(tmp_path / "whole", schedule, listen)
    assert losses[-1] < 0.9 * losses[0]
    losses.clear()
    resumed = train_srep(tmp_path / "broken", schedule, listen)
    assert len(losses) == 24 - 9
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)
    with pytest.raises(sl.InputError, match=r"other settings \(seed\)"):
        train_srep(tmp_path / "whole", Schedule(24, 4, seed=1))


def test_training_on_apples_gpu_asks_for_no_kernels_that_it_lacks(tmp_path, monkeypatch):
    class OnMps(torch.nn.Parameter):
        device = torch.device("mps")

    def adamw(parameters, foreach, **settings):
        raise StopIteration(foreach)

    network = torch.nn.Module()
    network.weight = OnMps(torch.ones(1))
    monkeypatch.setattr(torch.optim, "AdamW", adamw)
    with pytest.raises(StopIteration, match="False"):
        loop.train_to_file(network, None, Schedule(), loop.RunFiles(tmp_path, "srep"), {}, print)


def test_auto_uses_the_cpu_when_a_listed_gpu_cannot_run(monkeypatch):
    def no_kernels(*args, **kwargs):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernels)
    assert devices.choose_device.__wrapped__("auto").type == "cpu"
    with pytest.raises(sl.InputError, match="no kernel image"):
        devices.choose_device.__wrapped__("cuda")


@pytest.mark.skipif(devices.choose_device().type == "cpu", reason="needs a GPU")
def test_the_gpu_agrees_with_the_cpu(shape, srep):
    assert sl.fit_srep(polydata(shape), device="cpu").tips == pytest.approx(srep.tips, abs=0.05)


def test_damaged_and_foreign_weights_are_refused_and_run_no_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return (open, (str(tmp_path / "ran"), "w"))

    header, arrays = read_archive(weights_path("srep"), "weights", 1)
    (tmp_path / "cut.npz").write_bytes(weights_path("srep").read_bytes()[:5000])
    np.savez(tmp_path / "pickled.npz", header=np.array([Payload()]))
    torch.save(Payload(), tmp_path / "torch.npz")
    write_archive(tmp_path / "short.npz", "weights", 1, header, dict(list(arrays.items())[1:]))
    write_archive(
        tmp_path / "nan.npz",
        "weights",
        1,
        header,
        {**arrays, "identity": arrays["identity"] * np.nan},
    )
    write_archive(tmp_path / "newer.npz", "weights", 2, {}, arrays)
    write_archive(tmp_path / "other.npz", "checkpoint", 1, {}, arrays)
    for path in sorted(tmp_path.glob("*.npz")):
        with pytest.raises(
            sl.InputError,
            match={"newer": "upgrade", "other": "checkpoint"}.get(path.stem, "damaged"),
        ):
            srep_network(path, "cpu")
    assert not (tmp_path / "ran").exists()


def test_training_and_the_solvers_import_without_vtk():
    code = "import sys; sys.modules['vtkmodules'] = None; from skeletal_learning.training import srep_training; "
    subprocess.run(
        [sys.executable, "-c", code + "from skeletal_learning.srep import refinement, model"],
        check=True,
    )
