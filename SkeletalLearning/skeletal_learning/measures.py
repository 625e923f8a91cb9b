"""The names of the whole-shape measures, and their titles for people."""

from __future__ import annotations

import re

TITLES = {
    "length_mm": "Length (mm)",
    "width_mm": "Width (mm)",
    "mean_thickness_mm": "Mean thickness (mm)",
    "max_thickness_mm": "Greatest thickness (mm)",
    "volume_mm3": "Volume (mm3)",
    "area_mm2": "Surface area (mm2)",
    "thickness_mm": "Thickness (mm)",
    "section_mm2": "Cross-sectional area (mm2)",
    "centroid_size_mm": "Centroid size (mm)",
}
REGIONAL = "thickness_mm_of_"
REGIONAL_AREA = "area_mm2_of_"
ASYMMETRY = "_asymmetry_percent"
UNIT = re.compile(r"_(mm\d?|percent)(?=_of_|$)")


def title(measure: str) -> str:
    """A measure's name for people."""
    if ASYMMETRY in measure:
        unit = "_mm2" if measure.startswith(("area", "section")) else "_mm"
        plain = measure.replace(ASYMMETRY, "_mm3" if measure.startswith("volume") else unit, 1)
        return f"{title(plain).rpartition(' (')[0]}, asymmetry (%)"
    if measure.startswith(REGIONAL_AREA):
        return f"Area of {measure.removeprefix(REGIONAL_AREA)} (mm2)"
    if measure.startswith(REGIONAL):
        return f"Thickness of {measure.removeprefix(REGIONAL)} (mm)"
    return (
        TITLES.get(measure)
        or f"Distance from {measure.removesuffix('_mm').replace('_to_', ' to ')} (mm)"
    )


def with_unit(measure: str, ending: str) -> str:
    """A measure's name with this in place of its unit, such as volume_centile."""
    return UNIT.sub(ending, measure, count=1)


def asymmetry_name(measure: str) -> str:
    """That of a measure's asymmetry index."""
    return with_unit(measure, ASYMMETRY)
