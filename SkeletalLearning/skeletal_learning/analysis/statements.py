"""What a model found, as sentences that give the place, the size and the direction."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..errors import percent
from ..measures import title
from ..stats.inference import Effects
from .model import Model
from .regions import SPECK, of_each_sign
from .wording import LEFT_AGAINST_RIGHT, MAPS, Outcome

Statement = tuple[bool, str]  # whether it is significant, and its words
UNITS = {"mm3": "mm³", "mm2": "mm²"}


@dataclass(frozen=True)
class Statements:
    """Those of one contrast of a model, or of its overall test."""

    model: Model
    contrast: str
    alpha: float

    def of(self, maps: Mapping[str, Effects], measures: Mapping[str, Effects]) -> list[str]:
        """For each map, for the volume, and for any other measure that is significant."""
        size = self.model.sample.size_measure
        statements = [
            own for name in reversed(list(maps)) for own in self._of_map(name, maps[name])
        ]
        statements.append(self._of_measure(size, measures[size]))
        others = [
            f"{self._measure(name).name} (p = {effects.p:.2g})"
            for name, effects in measures.items()
            if name != size and effects.p <= self.alpha
        ]
        if others:
            statements.append((True, f"there is also an effect on {', '.join(others)}"))
            if not any(is_significant for is_significant, _ in statements[:-1]):
                statements[-1] = True, f"there is an effect on {', '.join(others)}"
        return [words for _, words in sorted(statements, key=lambda own: not own[0])]

    @property
    def _is_of_differences(self) -> bool:
        """Whether the outcome is itself left less right, and is compared between people."""
        return (
            self.model.sample.is_paired and LEFT_AGAINST_RIGHT not in self.model.meanings.values()
        )

    def _measure(self, name: str) -> Outcome:
        words, _, unit = title(name).rstrip(")").rpartition(" (")
        words = (words[:1].lower() + words[1:]).removesuffix(", asymmetry")
        if self._is_of_differences:
            return Outcome.plain(f"left less right {words}", "percentage points")
        return Outcome.plain(words, UNITS.get(unit, unit), ("smaller", "larger"))

    def _effect(self, outcome: Outcome, effect: float | None) -> str:
        if effect is None:
            return f"there is an effect on {outcome.name}"
        return self.model.meanings[self.contrast].sentence(outcome, effect)

    def _of_measure(self, name: str, effects: Effects) -> Statement:
        outcome, p = self._measure(name), f"(p = {effects.p:.2g})"
        if effects.p > self.alpha:
            return False, f"there is no significant effect on {outcome.name} {p}"
        return (
            True,
            f"{self._effect(outcome, None if effects.contrasts else float(effects.effect))} {p}",
        )

    def _of_map(self, name: str, effects: Effects) -> Iterator[Statement]:
        study = self.model.sample.study
        outcome = (
            Outcome.plain(f"left less right {name}", "mm")
            if self._is_of_differences
            else MAPS[name]
        )
        surface = study.data.surface_of(name)
        regions = of_each_sign(name, self.contrast, effects, self.alpha, study)
        if not regions:
            least = f"least p = {effects.p[surface.vertices].min():.2g}"
            yield False, f"no point shows a significant effect on {outcome.name} ({least})"
        for region in [*regions[:1], *(own for own in regions[1:] if own.share >= SPECK)]:
            share = f"{percent(region.share)} of the {'sheet' if surface.is_inner else 'surface'}"
            least = f"least p = {effects.p[region.vertices].min():.2g}"
            way = "at places along" if region.place.startswith("whole") else "in"
            effect = self._effect(outcome, region.mean_effect)
            yield True, f"{effect}, {way} the {region.place} ({share}, {least})"
