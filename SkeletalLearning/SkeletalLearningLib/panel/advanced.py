"""The Advanced section, as the engine's options."""

from __future__ import annotations

from typing import Any

from skeletal_learning.network.options import NetworkKind, NetworkOptions
from skeletal_learning.options import Options
from skeletal_learning.rbf.options import USUAL_UNITS, RbfOptions
from skeletal_learning.results import Kind
from skeletal_learning.srep.options import ReferenceOptions, SRepOptions
from skeletal_learning.surface.selection import Selection
from skeletal_learning.training.options import Schedule

DEVICES = ("auto", "cpu", "cuda", "mps")
GROUPS: dict[Kind, tuple[type[Options], ...]] = {
    "srep": (SRepOptions, ReferenceOptions),
    "points": (NetworkOptions,),
    "rbf": (RbfOptions,),
    "thickness": (),
}


def show_defaults(ui: Any) -> None:
    """Put the engine's defaults in the controls."""
    ui.linesSpinBox.value = SRepOptions.lines
    ui.stepsSpinBox.value = SRepOptions.steps
    ui.refineCheckBox.checked = SRepOptions.refine
    ui.unitsSpinBox.value = USUAL_UNITS
    ui.tuneStepsSpinBox.value = Schedule.steps


def advanced(ui: Any, network: NetworkKind = "srep") -> dict[str, Any]:
    """Every setting by its option's name, with the weights of this network."""
    return {
        "part": ui.partSpinBox.value or None,
        "refine": ui.refineCheckBox.checked,
        "device": DEVICES[ui.deviceChoice.currentIndex],
        "lines": ui.linesSpinBox.value,
        "steps": ui.stepsSpinBox.value,
        "reference": ui.referencePath.currentPath or None,
        "model": getattr(ui, f"{network}WeightsPath").currentPath or None,
        "units": ui.unitsSpinBox.value,
    }


def fit_options(ui: Any, kind: Kind) -> dict[str, Any]:
    """The keywords for one kind of result."""
    settings = advanced(ui, "points" if kind == "points" else "srep")
    options = {"part": settings["part"]}
    for group in GROUPS[kind]:
        options |= group.of(settings).record()
    return options


def selection(ui: Any, text: str) -> Selection:
    """A job's object. Numbers are labels, and anything else is a segment's name."""
    labels = text.replace(" ", "")
    name = "label" if labels.replace(",", "").isdecimal() else "segment"
    return Selection.of({name: text.strip() or None, "part": advanced(ui)["part"]})
