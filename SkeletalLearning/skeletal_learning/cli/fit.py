"""`fit` and `demo`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ..errors import InputError
from .console import complain, remark
from .inputs import add_inputs, for_each, selection
from .options import add_command, add_network, add_output

DETAILS = """\
For each input it writes STEM.srep.json for SlicerSALT; STEM.sheet.vtk, STEM.spokes.vtk and
STEM.boundary.vtk to look at; and STEM.report.json, with the measures and a verdict: good, check
(look at it) or failed (only the report is written). The exit code is 1 if any input failed.

examples:
  skeletal-learning fit hippocampus.vtk -o results
  skeletal-learning fit aseg.mgz --label 17 -o results
  skeletal-learning fit scans/*.seg.nrrd --segment "Left caudate" --reference first.srep.json -o results"""


def add_fit_options(parser: argparse.ArgumentParser, device: str = "auto") -> Any:
    """The options of an s-rep fit, as a group."""
    group = parser.add_argument_group("the s-rep")
    group.add_argument(
        "--lines",
        type=int,
        default=24,
        help="lines from the spine to the crest; even (default: 24)",
    )
    group.add_argument("--steps", type=int, default=2, help="intervals on each line (default: 2)")
    add_network(group, device)
    return group


def add_commands(commands: Any) -> None:
    """Register `demo` and `fit`."""
    demo = add_command(
        commands,
        "demo",
        "fit an s-rep to a built-in shape",
        "Open the .vtk files in 3D Slicer.",
        run_demo,
    )
    add_output(demo, "demo")
    fit = add_command(commands, "fit", "fit an s-rep to each mesh or label map", DETAILS, run_fit)
    add_output(fit)
    add_inputs(fit)
    add_fit_options(fit).add_argument(
        "--reference", type=Path, metavar="SREP", help="label the grid like this .srep.json"
    )


def run_fit(args: argparse.Namespace) -> int:
    """Fit each input."""
    from ..srep.fitting import SRepFitter
    from ..srep.outputs import SUFFIXES, write_outputs
    from ..srep.quality import CHECK, FAILED
    from ..surface.loading import load_surface

    chosen = selection(args)
    options = {
        name: getattr(args, name)
        for name in ("lines", "steps", "refine", "reference", "model", "device")
    }
    fitter = SRepFitter(**options)
    settings = {
        name: str(value) if isinstance(value, Path) else value for name, value in options.items()
    }

    def job(path: Path, stem: str, source: dict[str, str]) -> str:
        srep = fitter.fit(load_surface(path, chosen))
        write_outputs(srep, args.output, stem, {**source, "settings": settings})
        quality = srep.quality
        assert quality is not None
        if quality.verdict == FAILED:
            raise InputError(quality.reason)
        remark(path, [note for note in quality.notes if note not in quality.reason])
        if quality.verdict == CHECK:
            complain(f"{path}: {quality.reason}", "warning")
        return (
            f"{quality.verdict}, length {srep.length:.3g} mm, width {srep.width:.3g} mm, "
            f"thickness {srep.mean_thickness:.3g} mm, boundary error {quality.mean_distance_mm:.2g} mm"
        )

    return for_each(args, SUFFIXES, job)


def run_demo(args: argparse.Namespace) -> int:
    """Write the built-in shape, and fit it as `fit` would."""
    from ..io.mesh_files import write_polydata
    from ..sample import sample_shape
    from .main import main

    path = args.output.absolute() / "built-in-shape.vtk"
    write_polydata(path, sample_shape())
    return main(["fit", str(path), f"--output={args.output}", "--overwrite"])
