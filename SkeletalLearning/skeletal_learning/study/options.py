"""The settings that decide a study's results."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """Those arguments of `fit_cohort` that a stored fit depends on."""

    lines: int = 24
    steps: int = 2
    refine: bool = True
    refit: bool = True
    scale: bool = False
    model: str | None = None
    device: str = "cpu"
