"""Running one job on each of several input files, so that a bad input costs only itself."""

from __future__ import annotations

import argparse
import json
import os
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import InputError, describe
from ..io.names import SHAPE_SUFFIXES, distinct_names
from ..surface.selection import Selection
from .console import complain


def _labels(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(label) for label in text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a label or a list of labels such as 1,2"
        ) from None


def add_inputs(parser: argparse.ArgumentParser) -> None:
    """The input files and the options that choose an object in them."""
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help=f"meshes or images: {' '.join(SHAPE_SUFFIXES)}",
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="also replace files that came from another input"
    )
    add_selection(parser)


def add_selection(parser: argparse.ArgumentParser) -> None:
    """The options that choose an object."""
    group = parser.add_argument_group("choosing the object")
    group.add_argument(
        "--label", type=_labels, metavar="N[,N]", help="a label of a label map, or several to join"
    )
    group.add_argument("--segment", metavar="NAME", help="a segment of a .seg.nrrd file")
    group.add_argument(
        "--threshold",
        type=float,
        metavar="LEVEL",
        help="the level that bounds it in a probability map or level set",
    )
    group.add_argument(
        "--part", type=int, metavar="N", help="one of its separate pieces; 1 is the largest"
    )


def selection(args: argparse.Namespace) -> Selection:
    """The object that the options choose."""
    return Selection.of(args.label, args.segment, args.threshold, args.part)


def require_apart(inputs: Collection[Path], outputs: Sequence[Path]) -> None:
    """Refuse to write over any of these resolved inputs."""
    if any(path.resolve() in inputs for path in outputs):
        raise InputError("the results would overwrite an input; choose another output folder")


def _require_own(outputs: Sequence[Path], source: dict[str, str]) -> None:
    """Refuse to replace files unless their report, the last of them, says that they came from the same object."""
    existing = [path for path in outputs if path.exists()]
    with suppress(OSError, ValueError, AttributeError):
        if existing and source.items() <= json.loads(outputs[-1].read_bytes()).items():
            return
    if existing:
        raise InputError(
            f"{existing[0]} is from another input or object; choose another folder, or give --overwrite"
        )


def for_each(
    args: argparse.Namespace,
    suffixes: Sequence[str],
    job: Callable[[Path, str, dict[str, str]], str],
) -> int:
    """Call `job(path, stem, source)` on each input, and print the line that it returns. Gives the exit code.

    The job writes a file for each suffix. The last is a JSON report, into which it puts `source`.
    """
    paths, written = list({os.path.abspath(path): path for path in args.inputs}.values()), 0
    given = {
        path.resolve()
        for path in (*paths, *filter(None, map(vars(args).get, ("reference", "model"))))
    }
    for number, (path, stem) in enumerate(zip(paths, distinct_names(paths)), 1):
        outputs = [args.output / (stem + suffix) for suffix in suffixes]
        source = {"input": os.path.abspath(path), "object": selection(args).describe()}
        try:
            require_apart(given, outputs)
            if not args.overwrite:
                _require_own(outputs, source)
            start, summary = time.perf_counter(), job(path, stem, source)
            print(
                f"[{number}/{len(paths)}] {stem}: {summary} ({time.perf_counter() - start:.2f} s)",
                flush=True,
            )
            written += 1
        except Exception as error:  # noqa: BLE001  (whatever went wrong, the other inputs still run)
            complain(f"{path}: {describe(error)}")
    if written:
        print(f"wrote {written} of {len(paths)} to {args.output}")
    return int(written < len(paths))
