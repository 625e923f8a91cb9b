"""The choices in training an RBF network."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import InputError

CHOICES = {
    "shells": ("normals", "scaled"),
    "outputs": ("affine", "constant"),
    "solver": ("least-squares", "gradient-descent"),
    "centres": ("adaptive", "even"),
}


@dataclass(frozen=True)
class Recipe:
    """How an RBF network is trained.

    The defaults measure best; `Recipe.paper()` is the published method.

    Attributes:
        shells: Where the inside and outside training points come from: offsets along the "normals",
            or copies of the surface "scaled" about its centre, which only works for star-shaped
            objects.
        outputs: Each unit gives an "affine" function of position, or one "constant" weight.
        solver: Sparse "least-squares", or "gradient-descent".
        centres: K-means of the surface, with more where the error is ("adaptive"), or of all
            training points ("even").
        iterations: The solver's.
        scaling: How much larger and smaller scaled shells are.
    """

    shells: str = "normals"
    outputs: str = "affine"
    solver: str = "least-squares"
    centres: str = "adaptive"
    iterations: int = 20
    scaling: float = 0.05

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be {' or '.join(map(repr, choices))}")
        if self.iterations < 1 or not 0 < self.scaling < 1:
            raise InputError("iterations must be positive, and scaling between 0 and 1")
        if self.outputs == "constant" and self.centres == "adaptive":
            raise InputError(
                "constant units on the surface cannot tell its sides apart; use centres='even'"
            )

    @classmethod
    def paper(cls) -> Recipe:
        """The published one: scaled shells, k-means, one weight a unit and gradient descent."""
        return cls("scaled", "constant", "gradient-descent", "even", iterations=300)
