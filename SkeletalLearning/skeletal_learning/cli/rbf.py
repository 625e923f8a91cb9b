"""`rbf` and `compare`."""

from __future__ import annotations

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..defaults import RBF_UNITS
from ..io.names import RBF_SUFFIX
from .console import remark
from .inputs import add_inputs, add_selection, for_each, require_apart, selection
from .options import add_command, add_output

RBF_DETAILS = """\
For each input it writes STEM.rbf.npz, the function; STEM.rbf.vtk, its surface; and STEM.rbf.json, the
error reached. The shape may have several parts, handles, cavities and holes, or be a bare point cloud.

examples:
  skeletal-learning rbf liver.nii.gz -o results
  skeletal-learning rbf liver.obj --tolerance 0.5 --spacing 2 -o results"""
COMPARE_DETAILS = """\
A and B are meshes, label maps or stored results (.rbf.npz, .srep.json, .points.vtk). It writes
A_to_B.distance.vtk and B_to_A.distance.vtk, each coloured by its distance to the other, and
A_to_B.compare.json."""
REPORT_VERSION = 1


def add_commands(commands: Any) -> None:
    """Register `rbf` and `compare`."""
    rbf = add_command(
        commands, "rbf", "describe each shape by a small smooth function", RBF_DETAILS, run_rbf
    )
    add_output(rbf)
    add_inputs(rbf)
    rbf.add_argument(
        "--units", type=int, metavar="N", help=f"the network's size (default: {RBF_UNITS})"
    )
    rbf.add_argument(
        "--tolerance",
        type=float,
        metavar="MM",
        help="size it to bring 99%% of the surface within this",
    )
    rbf.add_argument(
        "--spacing",
        type=float,
        metavar="MM",
        help="the mesh's resolution (default: to suit the units)",
    )
    compare = add_command(
        commands,
        "compare",
        "measure the distances between two shapes",
        COMPARE_DETAILS,
        run_compare,
    )
    compare.add_argument("a", type=Path, metavar="A")
    compare.add_argument("b", type=Path, metavar="B")
    add_output(compare)
    compare.add_argument(
        "--align",
        action="store_true",
        help="first move A rigidly onto B, by iterative closest points",
    )
    add_selection(compare)


def run_rbf(args: argparse.Namespace) -> int:
    """Fit each input."""
    from ..rbf.fitting import RbfFitter
    from ..rbf.outputs import SUFFIXES, write_outputs
    from ..surface.loading import load_surface

    chosen, fitter = selection(args), RbfFitter(args.units, args.tolerance)

    def job(path: Path, stem: str, source: dict[str, str]) -> str:
        shape = fitter.fit(load_surface(path, chosen, whole=True, bare=True))
        assert shape.error is not None
        write_outputs(shape, args.output, stem, source, args.spacing)
        remark(path, shape.notes)
        return (
            f"{shape.units:,} units in {(args.output / (stem + RBF_SUFFIX)).stat().st_size / 1000:.0f} kB, "
            f"error {shape.error.mean:.2g} mm on average and under {shape.error.p99:.2g} mm for 99%"
        )

    return for_each(args, SUFFIXES, job)


def run_compare(args: argparse.Namespace) -> int:
    """Compare two shapes."""
    from ..comparison import compare
    from ..io.mesh_files import write_polydata
    from ..io.names import stem
    from ..io.storage import report_header, write_json

    a, b = stem(args.a), stem(args.b)
    if a.casefold() == b.casefold():
        a, b = f"{a}_a", f"{b}_b"
    there, back, report = (
        args.output / name
        for name in (
            f"{a}_to_{b}.distance.vtk",
            f"{b}_to_{a}.distance.vtk",
            f"{a}_to_{b}.compare.json",
        )
    )
    require_apart({args.a.resolve(), args.b.resolve()}, [there, back])
    choice = {name: getattr(args, name) for name in ("label", "segment", "threshold", "part")}
    result = compare(args.a, args.b, align=args.align, **choice)
    write_polydata(there, result.to_polydata("a"))
    write_polydata(back, result.to_polydata("b"))
    inputs = {"a": str(args.a), "b": str(args.b), "a_moved_by": result.matrix.tolist()}
    distances = {"a_to_b_mm": asdict(result.a_to_b), "b_to_a_mm": asdict(result.b_to_a)}
    write_json(report, report_header("comparison", REPORT_VERSION) | inputs | distances)
    for name, each in ((f"{a} to {b}", result.a_to_b), (f"{b} to {a}", result.b_to_a)):
        print(
            f"{name}: mean {each.mean:.3g} mm, 95% within {each.p95:.3g} mm, worst {each.max:.3g} mm"
        )
    return 0
