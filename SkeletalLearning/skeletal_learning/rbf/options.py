"""The options of an RBF fit."""

from __future__ import annotations

from dataclasses import dataclass

from ..options import Options, option, positive, whole

USUAL_UNITS = 8000
MOST_UNITS = 100_000


@dataclass(frozen=True)
class RbfOptions(Options):
    """The network's size, and its mesh's."""

    units: int | None = option(
        "units",
        None,
        whole(20, MOST_UNITS),
        f"the network's size, {USUAL_UNITS:,} if not given; with a tolerance, the most to use",
    )
    tolerance: float | None = option(
        "tolerance", None, positive("MM"), "size it to bring 99% of the surface within this"
    )
    spacing: float | None = option(
        "spacing", None, positive("MM"), "the mesh's resolution; if not given, it suits the units"
    )

    @property
    def most_units(self) -> int:
        """The size to use, or to stop at."""
        return self.units or (MOST_UNITS if self.tolerance else USUAL_UNITS)
