"""The names of the whole-shape measures, and their titles for people."""

from __future__ import annotations

TITLES = {
    "length_mm": "Length (mm)",
    "width_mm": "Width (mm)",
    "mean_thickness_mm": "Mean thickness (mm)",
    "max_thickness_mm": "Greatest thickness (mm)",
    "volume_mm3": "Volume (mm3)",
    "area_mm2": "Surface area (mm2)",
}
REGIONAL = "thickness_mm_of_"
REGIONAL_AREA = "area_mm2_of_"


def title(measure: str) -> str:
    """A measure's name for people."""
    if measure.startswith(REGIONAL_AREA):
        return f"Area of {measure.removeprefix(REGIONAL_AREA)} (mm2)"
    return TITLES.get(measure) or f"Thickness of {measure.removeprefix(REGIONAL)} (mm)"
