"""Results in words and as rows of a table."""

from __future__ import annotations

from typing import Any

from skeletal_learning.srep.quality import ELSEWHERE

TITLES = {"srep": "S-rep", "points": "Skeletal points", "rbf": "RBF surface"}
VERDICTS = {"good": "A good fit", "check": "Check this fit", "failed": "No fit"}


def in_panel_terms(text: str) -> str:
    """An engine's message, pointing to the panel's controls instead of the command line's."""
    text = text.replace(ELSEWHERE, "Skeletal points and RBF surface take shapes of any form")
    return text.replace("with --part", "with Part, under Advanced")


def in_words(kind: str, result: Any) -> str:
    """The verdict, with anything that was changed in the input."""
    if kind == "srep":
        quality = result.quality
        text = (
            f"{VERDICTS[quality.verdict]}: {quality.reason}"
            if quality
            else "Read from a file, with no record of its fit"
        )
        notes = [note for note in quality.notes if note not in text] if quality else []
    elif kind == "points":
        text, notes = f"{len(result.points)} points inside the shape", result.notes
    else:
        text, notes = (
            f"{result.units:,} units"
            + (f", {result.error.mean:.2g} mm from the input" if result.error else ""),
            result.notes,
        )
    return in_panel_terms(f"{TITLES[kind]}. {'; '.join([text, *notes])}.")


def measure_rows(kind: str, result: Any) -> list[tuple[str, float]]:
    """Each measure's name, with its unit, and its value."""
    if kind == "points":
        return [
            ("Mean sphere radius (mm)", result.radii.mean()),
            ("Largest sphere radius (mm)", result.radii.max()),
        ]
    if kind == "rbf":
        errors = (
            [("RBF error, mean (mm)", result.error.mean), ("RBF error, 99% (mm)", result.error.p99)]
            if result.error
            else []
        )
        return [("RBF volume (mm3)", result.boundary.volume), *errors]
    rows = [
        ("Length (mm)", result.length),
        ("Width (mm)", result.width),
        ("Mean thickness (mm)", result.mean_thickness),
        ("Greatest thickness (mm)", result.thickness.max()),
        ("Volume (mm3)", result.volume),
    ]
    if result.quality:
        rows.append(("Boundary error, mean (mm)", result.quality.mean_distance_mm))
        rows.append(("Boundary error, worst (mm)", result.quality.max_distance_mm))
        rows.append(("Spoke angle (degrees)", result.quality.spoke_angle_deg))
    return rows
