"""`fit`."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..srep.options import ReferenceOptions, SRepOptions
from .arguments import add_command, add_options
from .console import Console
from .inputs import add_inputs, fit_each

if TYPE_CHECKING:
    from ..srep.model import SRep

DETAILS = """\
For each input it writes STEM.srep.json for SlicerSALT; STEM.sheet.vtk, STEM.spokes.vtk and
STEM.boundary.vtk to look at; and STEM.report.json, with the measures and a verdict: good, check
(look at it) or failed (only the report is written). The exit code is 1 if any input failed.

examples:
  skeletal-learning fit hippocampus.vtk -o results
  skeletal-learning fit aseg.mgz --label 17 -o results
  skeletal-learning fit scans/*.seg.nrrd --segment "Left caudate" -o results"""


def register(commands: Any) -> None:
    """Add the command."""
    parser = add_command(commands, "fit", "fit an s-rep to each mesh or label map", DETAILS, run)
    add_inputs(parser)
    add_options(parser, "the s-rep", SRepOptions, ReferenceOptions)


def run(args: argparse.Namespace, console: Console) -> int:
    """Fit each input."""
    from ..srep.fitting import SRepFitter
    from ..surface.loading import load_surface

    options = SRepOptions.of(vars(args))
    labelling = ReferenceOptions.of(vars(args))
    fitter = SRepFitter(options, labelling.reference)
    return fit_each(
        args,
        console,
        "srep",
        lambda path, selection: fitter.fit(load_surface(path, selection)),
        _outcome,
        settings=options.record() | labelling.record(),
    )


def _outcome(srep: SRep) -> str:
    quality = srep.quality
    assert quality is not None
    if quality.verdict == "failed":
        raise InputError(quality.reason)
    return (
        f"{quality.verdict}, length {srep.length:.3g} mm, width {srep.width:.3g} mm, "
        f"thickness {srep.mean_thickness:.3g} mm, boundary error {quality.mean_distance_mm:.2g} mm"
    )
