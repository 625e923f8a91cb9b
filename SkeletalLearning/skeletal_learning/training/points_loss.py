"""The losses of the skeletal points paper, and those of Point2Skeleton that it builds on.

Distances are not squared, as in the authors' code. Each function gives a mean over the batch.
"""

from __future__ import annotations

from dataclasses import dataclass

from ..network.backend import Tensor
from ..network.points_net import Spheres
from ..network.torch_backend import TorchBackend, torch
from ..srep.grid import AXIS_SIGNS

_TORCH = TorchBackend(torch.device("cpu"))  # what is used of it works on any device
gather = _TORCH.gather
nearest = _TORCH.nearest
squared_distances = _TORCH.squared_distances


@dataclass(frozen=True)
class LossWeights:
    """Each term's weight. `tips` is our own term: the paper has no loss on its spokes.

    `contacts` is how many nearest points each sphere should touch: 3 is the paper's medial
    enforcement, 1 the base model.
    """

    skeleton: float = 1.0
    sphere_samples: float = 1.0
    point_to_sphere: float = 0.3
    medial: float = 0.3
    radius: float = 0.4
    spread: float = 0.2
    tips: float = 1.0
    warm_up: float = 0.01
    contacts: int = 3

    def record(self) -> dict[str, float]:
        """The weights under the names that checkpoints and the command line give them."""
        return {
            "skeleton": self.skeleton,
            "sphere_samples": self.sphere_samples,
            "point_to_sphere": self.point_to_sphere,
            "medial": self.medial,
            "radius": self.radius,
            "spread": self.spread,
            "tips": self.tips,
            "warm_up": self.warm_up,
            "contacts": self.contacts,
        }


def _length(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(-1) + 1e-12).sqrt()


def _to_nearest(a: Tensor, b: Tensor) -> Tensor:
    return _length(a - gather(b, nearest(a, b)))


def chamfer(a: Tensor, b: Tensor) -> Tensor:
    """The mean distance to the nearest point of the other set, one way plus the other."""
    return _to_nearest(a, b).mean() + _to_nearest(b, a).mean()


def warm_up(centres: Tensor, points: Tensor) -> Tensor:
    """The same with sums: it scatters the centres over the surface before the other terms start."""
    return (_to_nearest(centres, points).sum(1) + _to_nearest(points, centres).sum(1)).mean()


def sphere_samples(spheres: Spheres, points: Tensor) -> Tensor:
    """The Chamfer distance between eight points of every sphere and the surface."""
    corners = points.new_tensor(AXIS_SIGNS / 3**0.5)
    return chamfer(
        (spheres.centres[:, :, None] + spheres.radii[..., None, None] * corners).flatten(1, 2),
        points,
    )


def point_to_sphere(spheres: Spheres, points: Tensor) -> Tensor:
    """How far each surface point is from the sphere of its nearest centre."""
    own = gather(
        torch.cat([spheres.centres, spheres.radii[..., None]], -1), nearest(points, spheres.centres)
    )
    return (_length(points - own[..., :3]) - own[..., 3]).abs().mean()


def medial(spheres: Spheres, points: Tensor, contacts: int) -> Tensor:
    """The norm of the gaps between each sphere and its nearest surface points."""
    index = (
        squared_distances(spheres.centres.detach(), points).topk(contacts, largest=False).indices
    )
    return _length(
        _length(gather(points, index) - spheres.centres[:, :, None]) - spheres.radii[..., None]
    ).mean()


def spread(centres: Tensor) -> Tensor:
    """Minus the mean distance between centres, each with itself too."""
    return -_length(centres[:, :, None] - centres[:, None]).mean()


def points_loss(
    spheres: Spheres, points: Tensor, sheet: Tensor, weights: LossWeights, warming_up: bool
) -> dict[str, Tensor]:
    """The terms that have a weight, and their weighted sum as `loss`."""
    if warming_up:
        return {"loss": weights.warm_up * warm_up(spheres.centres, points)}
    recipes = {
        "skeleton": lambda: chamfer(spheres.centres, sheet),
        "sphere_samples": lambda: sphere_samples(spheres, points),
        "point_to_sphere": lambda: point_to_sphere(spheres, points),
        "medial": lambda: medial(spheres, points, weights.contacts),
        "radius": lambda: -spheres.radii.mean(),
        "spread": lambda: spread(spheres.centres),
        "tips": lambda: chamfer(spheres.centres + spheres.spokes, points),
    }
    weight = weights.record()
    terms = {name: recipe() for name, recipe in recipes.items() if weight[name]}
    return {
        "loss": sum(
            (weight[name] * term for name, term in terms.items()), 0 * spheres.radii.mean()
        ),
        **terms,
    }
