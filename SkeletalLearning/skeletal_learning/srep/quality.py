"""A fit's quality: its figures and findings, and the verdict that follows from them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..findings import Finding, Judged, verdict_of
from ..records import from_fields

ELSEWHERE = (
    "a study of surfaces, the thickness map, skeletal points and an RBF surface take shapes of any "
    "form"
)
OF_FORM = ("sheet.handles", "sheet.hollow", "sheet.branch", "sheet.thickness")


@dataclass(frozen=True)
class Quality(Judged):
    """How well an s-rep fits its surface. docs/reference.md defines each figure."""

    mean_distance_mm: float
    max_distance_mm: float
    to_surface_mean_mm: float
    to_surface_max_mm: float
    from_surface_mean_mm: float
    from_surface_max_mm: float
    spoke_angle_deg: float
    asymmetry: float
    crossed_cells: int
    sheet_points_outside: int
    surface_volume_mm3: float
    handles: int
    side_branch: float
    thickness_ratio: float | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def reason(self) -> str:
        """The verdict's cause, in plain words."""
        if self.verdict == "good":
            return (
                f"the boundary is {self.mean_distance_mm:.2g} mm from the surface on average, "
                "and no spokes cross"
            )
        doubts = [finding for finding in self.findings if finding.severity != "note"]
        faults = [finding for finding in doubts if finding.topic == "sheet"]
        reasons = [finding.message for finding in doubts if finding not in faults]
        if faults:
            extent = (
                "cannot describe" if verdict_of(faults) == "failed" else "may not describe all of"
            )
            causes = ", ".join(fault.message for fault in faults)
            is_of_form = any(fault.code in OF_FORM for fault in faults)
            elsewhere = [ELSEWHERE] if is_of_form or verdict_of(faults) == "failed" else []
            reasons = [f"one sheet {extent} this shape: {causes}", *elsewhere, *reasons]
        return "; ".join(reasons)

    def record(self) -> dict[str, Any]:
        """The stored form: two entries for a file's header."""
        words = {"verdict": self.verdict, "reason": self.reason, "notes": list(self.notes)}
        return {
            "quality": {**self.figures(), **words},
            "findings": [finding.record() for finding in self.findings],
        }

    @classmethod
    def from_record(cls, header: Mapping[str, Any]) -> Quality:
        """The inverse of `record`. Keys that this release does not know are ignored."""
        stored = header["quality"]
        if "findings" in header:
            findings = tuple(map(Finding.from_record, header["findings"]))
        else:
            findings = _findings_from_words(stored, header.get("left_out", False))
        return from_fields(cls, stored, findings=findings)


def _findings_from_words(stored: Mapping[str, Any], excludes: bool) -> tuple[Finding, ...]:
    """Release 0.1.0 kept a verdict, its reason and notes, and no findings."""
    notes = tuple(Finding("input.stored", "note", note) for note in stored["notes"])
    if stored["verdict"] == "good":
        return notes
    return (*notes, Finding("case.stored", stored["verdict"], stored["reason"], excludes))
