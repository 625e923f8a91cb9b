"""Which object of an input is meant."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

from ..errors import InputError


@dataclass(frozen=True)
class Selection:
    """One of `labels` (joined), `segment` or `threshold` picks voxels. `part` picks a piece: 1 is the largest."""

    labels: tuple[int, ...] = ()
    segment: str | None = None
    threshold: float | None = None
    part: int | None = None

    def __post_init__(self) -> None:
        if bool(self.labels) + (self.segment is not None) + (self.threshold is not None) > 1:
            raise InputError("give only one of label, segment and threshold")
        if not all(isinstance(label, Integral) and label for label in self.labels):
            raise InputError("a label is a whole number other than 0, which is the background")

    @classmethod
    def of(
        cls,
        label: int | Sequence[int] | None,
        segment: str | None,
        threshold: float | None,
        part: int | None,
    ) -> Selection:
        """From the keywords of the fitting functions."""
        labels = () if label is None else tuple(label) if isinstance(label, Sequence) else (label,)
        return cls(labels, segment, threshold, part)

    def describe(self) -> str:
        """A short name for the object, fit for an ID."""
        level = "" if self.threshold is None else f"level{self.threshold:g}"
        words = [
            "+".join(map(str, self.labels)),
            self.segment,
            level,
            f"part{self.part}" if self.part else "",
        ]
        return "_".join(filter(None, words))

    @property
    def picks_voxels(self) -> bool:
        """Whether this only makes sense for an image."""
        return bool(self.labels) or self.segment is not None or self.threshold is not None
