import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import softmax

import skeletal_learning as sl
from shapes import polydata
from skeletal_learning.geometry.rays import contains
from skeletal_learning.io.storage import read_archive, write_archive
from skeletal_learning.network import torch_backend
from skeletal_learning.network.backend import NUMPY
from skeletal_learning.network.head import convex_combinations
from skeletal_learning.network.layers import Layers
from skeletal_learning.network.pointnet import Level, set_abstraction
from skeletal_learning.network.points_net import PointsNet
from skeletal_learning.network.weights_file import read_weights, weights_path
from skeletal_learning.srep.prediction import NETWORK_GRID as GRID
from skeletal_learning.srep.prediction import new_srep_network, srep_network
from skeletal_learning.surface.loading import load_surface
from skeletal_learning.surface.model import PosedSurface
from skeletal_learning.training import loop
from skeletal_learning.training.from_scratch import train
from skeletal_learning.training.generator import Warp, random_shape
from skeletal_learning.training.options import Schedule, ScratchOptions
from skeletal_learning.training.srep_loss import SRepLoss
from skeletal_learning.training.srep_training import srep_example

TORCH = torch_backend.TorchBackend(torch.device("cpu"))
FIRST_WEIGHTS = Path(__file__).resolve().parent.parent / "stored/version-1/srep.npz"


def train_srep(folder, schedule, progress=lambda *report: None):
    options = ScratchOptions(device="cpu", steps=schedule.steps, rate=3e-3, shapes=4)
    path = train(folder, options, schedule, progress=progress)
    return read_weights("srep", new_srep_network, path).arrays()


@pytest.mark.parametrize(
    ("kind", "build", "path"),
    [
        ("srep", new_srep_network, None),
        ("srep", new_srep_network, FIRST_WEIGHTS),
        ("points", PointsNet, None),
    ],
)
def test_numpy_and_torch_give_the_same_pass(shape, kind, build, path):
    network = read_weights(kind, build, path)
    cloud = network.cloud(PosedSurface.of(load_surface(polydata(shape))).samples)[None]
    # A lattice's points are often equally near, and rounding then picks PointNet++'s neighbours.
    cloud[..., :3] += np.random.default_rng(0).normal(0, 0.003, cloud[..., :3].shape)
    on_numpy, on_torch = network(cloud), network.on(TORCH)(TORCH.tensor(cloud))
    assert TORCH.array(on_torch[0 if kind == "points" else -1]) == pytest.approx(
        on_numpy[0 if kind == "points" else -1], abs=2e-5
    )


def test_set_abstraction_matches_grouping_first():
    rng = np.random.default_rng(0)
    level, layers = Level(6, (0.4, 0.9), (3, 7), 8), Layers(NUMPY, {}, rng)
    points, features = rng.random((2, 30, 3)), rng.random((2, 30, 5))
    found = set_abstraction(layers, level, points, features)
    expected = np.empty((2, 6, 8))
    for shape, centre, scale in np.ndindex(2, 6, 2):
        radius, half = level.radii[scale], slice(4 * scale, 4 * scale + 4)
        offsets = points[shape] - points[shape, centre]
        gaps = np.linalg.norm(offsets, axis=1)
        ball = [i for i in gaps.argsort()[: level.neighbours[scale]] if gaps[i] <= radius]
        own = (layers / "features").linear(features[shape, ball], 8)
        placed = (layers / "offsets").linear(offsets[ball] / radius, 8, bias=False)
        expected[shape, centre, half] = (own + placed)[:, half].max(0)
    assert found == pytest.approx((layers / "mix.1").dense(expected.clip(0), 8), abs=1e-5)


def test_the_head_gives_convex_combinations():
    rng = np.random.default_rng(0)
    points, logits = rng.random((2, 30, 3)), rng.normal(size=(2, 30, 9))
    combined, weights = convex_combinations(NUMPY, logits, points)
    assert weights == pytest.approx(softmax(logits, 1).swapaxes(1, 2))
    assert combined == pytest.approx((weights[..., None] * points[:, None]).sum(2))


def test_the_loss_ignores_which_turn_the_label_has():
    cloud, points = (
        torch.tensor(array).float()[None] for array in srep_example(np.random.default_rng(0))
    )
    loss, stages = SRepLoss(TORCH), points.expand(4, 1, -1, 3)
    losses = [loss(stages, cloud, points[:, turn], anchored=False) for turn in GRID.symmetries]
    assert [terms["label"].item() for terms in losses] == pytest.approx([0] * 4, abs=0.002)
    assert loss(1.1 * stages, cloud, points, anchored=False)["surface"] > 2 * losses[0]["surface"]


def test_generated_sheets_are_inside_and_folds_are_caught():
    shapes = [random_shape(np.random.default_rng(seed), GRID) for seed in range(40)]
    assert (
        np.mean(
            [contains(mesh, control_points[: GRID.sheet_size]) for mesh, control_points in shapes]
        )
        > 0.97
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
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole)
    with pytest.raises(sl.InputError, match=r"other settings \(seed\)"):
        train_srep(tmp_path / "whole", Schedule(24, 4, seed=1))


def test_training_on_apples_gpu_asks_for_no_kernels_that_it_lacks(tmp_path, monkeypatch):
    class OnMps(torch.nn.Parameter):
        device = torch.device("mps")

        def requires_grad_(self):
            return self

    def adamw(parameters, foreach, **settings):
        raise StopIteration(foreach)

    network = new_srep_network()
    network.weights = {"weight": OnMps(torch.ones(1))}
    monkeypatch.setattr(torch.optim, "AdamW", adamw)
    with pytest.raises(StopIteration, match="False"):
        loop.train_to_file(network, None, Schedule(), loop.RunFiles(tmp_path, "srep"), {}, print)


def test_auto_uses_the_cpu_when_a_listed_gpu_cannot_run(monkeypatch):
    def no_kernels(*args, **kwargs):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernels)
    assert torch_backend.choose_device.__wrapped__("auto").type == "cpu"
    with pytest.raises(sl.InputError, match="no kernel image"):
        torch_backend.choose_device.__wrapped__("cuda")


@pytest.mark.skipif(torch_backend.choose_device().type == "cpu", reason="needs a GPU")
def test_the_gpu_agrees_with_the_cpu(shape, srep):
    gpu = torch_backend.choose_device().type
    assert sl.fit_srep(polydata(shape), device=gpu).tips == pytest.approx(srep.tips, abs=0.05)


def test_damaged_and_foreign_weights_are_refused_and_run_no_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return (open, (str(tmp_path / "ran"), "w"))

    header, arrays = read_archive(weights_path("srep"), "weights", 2)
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
    write_archive(tmp_path / "newer.npz", "weights", 3, {}, arrays)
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


def test_a_fit_needs_only_what_slicer_bundles_and_training_says_what_to_install(tmp_path):
    code = """
import sys
from importlib.machinery import PathFinder
class Bundled(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        absent = "torch threadpoolctl nibabel nrrd jinja2 pandas filelock".split()
        return None if name in absent else super().find_spec(name, path, target)
sys.meta_path[sys.meta_path.index(PathFinder)] = Bundled
import skeletal_learning as sl
from skeletal_learning.cli.main import main
for fit in (sl.fit_srep, sl.fit_skeletal_points, sl.fit_rbf, sl.thickness):
    fit(sl.sample_shape()).parts()
sys.exit(main(["train", "-o", "never"]))
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.stderr == 'error: training and GPUs need PyTorch: pip install "torch>=2.2"\n'
