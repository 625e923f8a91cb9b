"""The paper's model and losses, each against a naive reference and on a case whose value is known."""

import itertools

import numpy as np
import pytest
import torch

import skeletal_learning as sl
from skeletal_learning.network.points_net import PointsNet, Spheres, spheres_from_weights
from skeletal_learning.network.torch_backend import TorchBackend
from skeletal_learning.srep.grid import Grid
from skeletal_learning.training import points_loss as losses
from skeletal_learning.training.generator import random_shape
from skeletal_learning.training.points_loss import LossWeights, points_loss


def gaps(point, others):
    return torch.stack([(point - other).norm() for other in others])


def mean(values):
    return torch.stack(list(values)).mean()


def naive_chamfer(a, b, total=mean):
    return total(gaps(p, b).min() for p in a) + total(gaps(p, a).min() for p in b)


CORNERS = torch.tensor(list(itertools.product([-1.0, 1], repeat=3))).double() / 3**0.5
TERMS = {
    "chamfer": (lambda s, p: losses.chamfer(s.centres, p), lambda c, r, p: naive_chamfer(c, p)),
    "warm_up": (
        lambda s, p: losses.warm_up(s.centres, p),
        lambda c, r, p: naive_chamfer(c, p, sum),
    ),
    "sphere_samples": (
        losses.sphere_samples,
        lambda c, r, p: naive_chamfer([a + b * k for a, b in zip(c, r) for k in CORNERS], p),
    ),
    "point_to_sphere": (
        losses.point_to_sphere,
        lambda c, r, p: mean((gaps(q, c).min() - r[gaps(q, c).argmin()]).abs() for q in p),
    ),
    "medial": (
        lambda s, p: losses.medial(s, p, 3),
        lambda c, r, p: mean((gaps(a, p).sort().values[:3] - b).norm() for a, b in zip(c, r)),
    ),
    "one_contact": (
        lambda s, p: losses.medial(s, p, 1),
        lambda c, r, p: mean((gaps(a, p).min() - b).abs() for a, b in zip(c, r)),
    ),
    "spread": (
        lambda s, p: losses.spread(s.centres),
        lambda c, r, p: -mean(gaps(a, c).mean() for a in c),
    ),
}


@pytest.mark.parametrize("name", TERMS)
def test_values_and_gradients_match_a_naive_loop(name):
    torch.manual_seed(0)
    centres, radii = (
        torch.rand(2, 5, 3).double().requires_grad_(),
        torch.rand(2, 5).double().requires_grad_(),
    )
    points = torch.rand(2, 20, 3).double()
    ours, naive = (
        TERMS[name][0](Spheres(centres, radii, centres), points),
        mean(map(TERMS[name][1], centres, radii, points)),
    )
    assert ours.item() == pytest.approx(naive.item(), abs=1e-5)
    for a, b in zip(
        *(torch.autograd.grad(each + 0 * radii.sum(), (centres, radii)) for each in (ours, naive))
    ):
        assert torch.allclose(a, b, atol=1e-5)


def test_known_values_for_a_small_sphere_inside_a_large_one():
    """Two spheres of radius 1 at the middle of eight points at distance 3, with spokes towards opposite ones."""
    spheres = Spheres(
        torch.zeros(1, 2, 3).double(), torch.ones(1, 2).double(), CORNERS[None, [0, 7]]
    )
    points, sheet = 3 * CORNERS[None], torch.tensor([[[0.5, 0, 0]]]).double()
    terms = {
        name: value.item()
        for name, value in points_loss(spheres, points, sheet, LossWeights(), False).items()
    }
    total = terms.pop("loss")
    known = {
        "skeleton": 1,
        "sphere_samples": 4,
        "point_to_sphere": 2,
        "medial": 12**0.5,
        "radius": -1,
        "spread": 0,
    }
    assert terms == pytest.approx({**known, "tips": 2 + (2 * 2 + 6 * 8**0.5) / 8}, abs=1e-5)
    assert total == pytest.approx(
        sum(getattr(LossWeights(), name) * value for name, value in terms.items())
    )
    assert losses.warm_up(spheres.centres, points).item() == pytest.approx(2 * 3 + 8 * 3)
    assert losses.spread(points[:, [0, 7]]).item() == pytest.approx(-3, abs=1e-5)
    assert "spread" not in points_loss(spheres, points, sheet, LossWeights(spread=0), False)


def test_radii_and_spokes_follow_the_weights():
    points, weights = torch.tensor([[[0.0, 0, 1], [0, 0, -3]]]), torch.tensor([[[0.75, 0.25]]])
    spheres = spheres_from_weights(
        TorchBackend(torch.device("cpu")), points, weights @ points, weights
    )
    assert spheres.radii.item() == pytest.approx(0.75 * 1 + 0.25 * 3)
    assert spheres.spokes.flatten().tolist() == pytest.approx([0, 0, 1.5])


def test_the_papers_shapes_are_u_shaped_and_normalised():
    mesh, control_points = random_shape(np.random.default_rng(0), Grid(), "paper")
    assert np.linalg.norm(mesh.vertices, axis=1).max() == pytest.approx(1)
    assert min(control_points[0, 2], control_points[12, 2]) > control_points[6, 2] + 0.2


def test_the_published_size_trains_and_predicts(run, tmp_path):
    assert sum(
        array.size for array in PointsNet("paper", 100).with_weights({}, 0).arrays().values()
    ) == pytest.approx(640_000, rel=0.01)
    options = [
        "--preset",
        "paper",
        "--points",
        30,
        "--family",
        "paper",
        "--loss",
        "tips=0",
        "--loss",
        "contacts=1",
    ]
    assert (
        run(
            "train",
            "--network",
            "points",
            *options,
            "--steps",
            2,
            "--shapes",
            2,
            "--batch",
            1,
            "-o",
            tmp_path,
        )[0]
        == 0
    )
    assert sl.fit_skeletal_points(
        sl.sample_shape(), model=tmp_path / "points.npz"
    ).points.shape == (30, 3)
    with pytest.raises(sl.InputError, match="not the srep one"):
        sl.fit_srep(sl.sample_shape(), model=tmp_path / "points.npz")
    assert (
        "no loss term 'sprad'"
        in run("train", "--network", "points", "--loss", "sprad=0", "-o", tmp_path)[2]
    )
