"""Running one job on each of several input files, so that a bad input costs only itself."""

from __future__ import annotations

import argparse
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from ..errors import InputError, describe
from ..io.names import SHAPE_SUFFIXES, distinct_names
from ..io.selection import Selection
from .console import complain


def _labels(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(label) for label in text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a label or a list of labels such as 1,2") from None


def add_inputs(parser: argparse.ArgumentParser) -> None:
    """The input files and the options that choose an object in them."""
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help=f"meshes or images: {' '.join(SHAPE_SUFFIXES)}"
    )
    add_selection(parser)


def add_selection(parser: argparse.ArgumentParser) -> None:
    """The options that choose an object."""
    group = parser.add_argument_group("choosing the object")
    group.add_argument("--label", type=_labels, metavar="N[,N]", help="a label of a label map, or several to join")
    group.add_argument("--segment", metavar="NAME", help="a segment of a .seg.nrrd file")
    group.add_argument(
        "--threshold", type=float, metavar="LEVEL", help="the level that bounds it in a probability map or level set"
    )
    group.add_argument("--part", type=int, metavar="N", help="one of its separate pieces; 1 is the largest")


def selection(args: argparse.Namespace) -> Selection:
    """The object that the options choose."""
    return Selection.of(args.label, args.segment, args.threshold, args.part)


def require_no_overwrite(inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
    """Refuse to write over an input."""
    _require_apart({path.resolve() for path in inputs}, outputs)


def _require_apart(inputs: set[Path], outputs: Sequence[Path]) -> None:
    if inputs.intersection(path.resolve() for path in outputs):
        raise InputError("the results would overwrite an input; choose another output folder")


def for_each(inputs: Sequence[Path], folder: Path, suffixes: Sequence[str], job: Callable[[Path, str], str]) -> int:
    """Call `job(path, stem)` on each input and print the line that it returns. Gives the exit code."""
    paths = list({path.absolute(): path for path in inputs}.values())
    stems = distinct_names(paths)
    given = {path.resolve() for path in paths}
    outcomes: Counter[bool] = Counter()
    folder.mkdir(parents=True, exist_ok=True)
    for number, (path, stem) in enumerate(zip(paths, stems), 1):
        try:
            _require_apart(given, [folder / (stem + suffix) for suffix in suffixes])
            start, summary = time.perf_counter(), job(path, stem)
            print(f"[{number}/{len(paths)}] {stem}: {summary} ({time.perf_counter() - start:.2f} s)", flush=True)
            outcomes[True] += 1
        except Exception as error:  # noqa: BLE001  (whatever went wrong, the other inputs still run)
            complain(f"{path}: {describe(error)}")
            outcomes[False] += 1
    if outcomes[True]:
        print(f"wrote {outcomes[True]} of {len(paths)} to {folder}")
    return int(outcomes[False] > 0)
