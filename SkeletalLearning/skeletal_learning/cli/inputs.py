"""Fitting each of several input files, so that a bad input costs only itself."""

from __future__ import annotations

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import USER_ERRORS
from ..io.names import SHAPE_SUFFIXES, distinct_names
from ..options import OutputOptions
from ..results import KINDS, Kind, Result, write_result
from ..surface.selection import Selection
from .arguments import add_options
from .console import Console


def add_inputs(parser: argparse.ArgumentParser) -> None:
    """The input files, and the options that choose an object in them."""
    formats = f"meshes or images ({' '.join(SHAPE_SUFFIXES)}), folders of them, or patterns"
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=formats)
    add_options(parser, "choosing the object", Selection)
    add_options(parser, "replacing files", OutputOptions)


def source_of(path: Path, selection: Selection) -> dict[str, str]:
    """What a report says of where its result came from."""
    return {"input": os.path.abspath(path), "object": selection.describe()}


def named_files(inputs: list[Path], output: Path, console: Console) -> tuple[list[Path], bool]:
    """The files that paths, patterns and folders name, and whether every folder had some."""
    from ..io.folders import expanded, shape_files

    def is_output(path: Path) -> bool:
        return os.path.abspath(path) == os.path.abspath(output)

    paths = []
    all_found = True
    for path in expanded(inputs):
        try:
            files, findings = shape_files(path, is_output) if path.is_dir() else ([path], [])
        except USER_ERRORS as error:
            console.error(error)
            all_found = False
        else:
            console.findings(findings)
            paths += files
    return list({os.path.abspath(path): path for path in paths}.values()), all_found


def fit_each(
    args: argparse.Namespace,
    console: Console,
    kind: Kind,
    fit: Callable[[Path, Selection], Result],
    outcome: Callable[[Any], str] = lambda result: result.summary(),
    **recorded: Any,
) -> int:
    """Fit and write each input, and give the exit code.

    `outcome` gives a result's line, or raises if it is of no use. `recorded` goes into each report.
    """
    from ..io.overwriting import Protection

    selection = Selection.of(vars(args))
    paths, all_found = named_files(args.inputs, args.output, console)
    console.findings(selection.among(paths))
    also_read = map(vars(args).get, ("reference", "model", "regions", "lut"))
    protection = Protection([*paths, *also_read], args.overwrite)
    written = 0
    for number, (path, stem) in enumerate(zip(paths, distinct_names(paths)), 1):
        chosen = selection.suited_to(path)
        files = KINDS[kind].files(args.output, stem, source_of(path, chosen))
        try:
            files.require_free(protection)
            start = time.perf_counter()
            result = fit(path, chosen)
            write_result(result, files, **recorded)
            line = outcome(result)
            console.findings(result.findings, path)
            seconds = time.perf_counter() - start
            console.say(f"[{number}/{len(paths)}] {stem}: {line} ({seconds:.2f} s)")
            written += 1
        except Exception as error:  # noqa: BLE001  (whatever went wrong, the others still run)
            console.error(error, path)
    if written:
        console.say(f"wrote {written} of {len(paths)} to {args.output}")
    return int(written < len(paths) or not all_found)
