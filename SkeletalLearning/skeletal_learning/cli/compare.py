"""`compare`."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import Any

from ..errors import InputError, listed
from ..io.names import stem
from ..options import CompareOptions, OutputOptions
from ..surface.selection import Selection
from .arguments import add_command, add_options
from .console import Console

DETAILS = """\
A and B are meshes, label maps or stored results (.rbf.npz, .srep.json, .points.vtk). It writes
A_to_B.distance.vtk and B_to_A.distance.vtk, each coloured by its distance to the other, and
A_to_B.compare.json."""


def register(commands: Any) -> None:
    """Add the command."""
    summary = "measure the distances between two shapes"
    parser = add_command(commands, "compare", summary, DETAILS, run)
    parser.add_argument("a", type=Path, metavar="A")
    parser.add_argument("b", type=Path, metavar="B")
    add_options(parser, "comparing", CompareOptions)
    add_options(parser, "choosing the object", Selection)
    add_options(parser, "replacing files", OutputOptions)


def _one_file(given: Path) -> Path:
    """The file that a path, a pattern or a folder names."""
    from ..io.folders import expanded, shape_files

    paths = expanded([given])
    if len(paths) == 1 and paths[0].is_dir():
        paths, _ = shape_files(paths[0])
    if len(paths) > 1:
        names = listed([path.name for path in paths])
        raise InputError(f"{given} names {len(paths)} files, {names}; give one of them")
    return paths[0]


def run(args: argparse.Namespace, console: Console) -> int:
    """Compare two shapes."""
    from ..comparison import compare
    from ..io.mesh_files import write_polydata
    from ..io.overwriting import Protection, ResultFiles

    selection = Selection.of(vars(args))
    args.a = _one_file(args.a)
    args.b = _one_file(args.b)
    a = stem(args.a)
    b = stem(args.b)
    if a.casefold() == b.casefold():
        a += "_a"
        b += "_b"
    there = args.output / f"{a}_to_{b}.distance.vtk"
    back = args.output / f"{b}_to_{a}.distance.vtk"
    source = {
        "a": os.path.abspath(args.a),
        "b": os.path.abspath(args.b),
        "object": selection.describe(),
    }
    files = ResultFiles([there, back], args.output / f"{a}_to_{b}.compare.json", source)
    files.require_free(Protection([args.a, args.b], args.overwrite))
    result = compare(args.a, args.b, align=args.align, **selection.record())
    with files.writing(result.report()):
        write_polydata(there, result.to_polydata("a"))
        write_polydata(back, result.to_polydata("b"))
    for way, gaps in ((f"{a} to {b}", result.a_to_b), (f"{b} to {a}", result.b_to_a)):
        figures = f"mean {gaps.mean:.3g} mm, 95% within {gaps.p95:.3g} mm, worst {gaps.max:.3g} mm"
        console.say(f"{way}: {figures}")
    return 0
