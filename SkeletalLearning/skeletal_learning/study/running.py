"""Running a study: fit each case, find the mean, refit from it, align, and write everything."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from ..defaults import CASE_TIME_LIMIT
from ..errors import InputError
from ..io.storage import PathLike
from ..parallel.executors import core_count, workers
from ..parallel.threads import one_thread
from ..progress import Progress, silent
from ..srep.fitting import SRepFitter
from ..surface.selection import Selection
from .cases import gather, named
from .export.folder import require_own_folder, write_study
from .model import Study
from .options import Settings
from .pipeline import Run
from .reference import earlier_study, kept_results


def fit_cohort(
    inputs: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    label: int | Sequence[int] | None = None,
    segment: str | None = None,
    threshold: float | None = None,
    part: int | None = None,
    lines: int = 24,
    steps: int = 2,
    refine: bool = True,
    refit: bool = True,
    scale: bool = False,
    reference: PathLike | None = None,
    model: PathLike | None = None,
    device: str = "cpu",
    jobs: int | None = None,
    time_limit: float = CASE_TIME_LIMIT,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Study:
    """Fit corresponding s-reps to a whole study, and write its tables, its files for SlicerSALT and its report.

    A case that fails is a result, not an error. After any stop, the same call goes on from the fits that were finished.

    Args:
        inputs: Meshes, images and folders of them, or one CSV table.
        output: The study's folder.
        label: The label to fit, where a table does not say. `segment`, `threshold` and `part` are also `fit_srep`'s.
        segment: See `label`.
        threshold: See `label`.
        part: See `label`.
        lines: The grid's lines.
        steps: The grid's steps.
        refine: False keeps the network's predictions.
        refit: Whether to fit each case again, starting from the cohort's mean.
        scale: Whether alignment also removes size.
        reference: A finished study's folder, whose cases are kept as they are and joined by these; or an s-rep's file,
            to use as the mean.
        model: A weights file to use instead of the shipped one.
        device: Where each worker's network runs.
        jobs: Worker processes; by default one for each core.
        time_limit: The seconds that one fit may take.
        scheduler: The address of a Dask scheduler to use instead of this machine's cores.
        progress: Called with the stage, the cases done, the cases in all, and a remark.

    Raises:
        InputError: A setting cannot be used, or the table has mistakes. Nothing has then been fitted.
    """
    if not time_limit > 0 or (jobs is not None and jobs < 1):
        raise InputError("the time limit and the number of jobs must be positive")
    paths = [
        Path(each) for each in ([inputs] if isinstance(inputs, (str, os.PathLike)) else inputs)
    ]
    folder, cases = (
        Path(os.path.abspath(output)),
        gather(paths, Selection.of(label, segment, threshold, part)),
    )
    settings = Settings(
        lines, steps, refine, refit, scale, os.path.abspath(model) if model else None, device
    )
    SRepFitter(lines, steps, refine, None, model, "cpu" if scheduler else device)
    with _locked(folder), one_thread():
        require_own_folder(folder, [*paths, *(case.path for case in cases)])
        earlier = earlier_study(Path(reference), settings) if reference else None
        kept = kept_results(earlier, cases)
        names = {case.id: case for case in named([*cases, *(result.case for result in kept)])}
        with workers(min(jobs or core_count(), len(cases)), scheduler, time_limit) as pool:
            run = Run(folder, settings, [names[case.id] for case in cases], pool, progress)
            study = run.study(
                earlier, [replace(result, case=names[result.case.id]) for result in kept]
            )
        write_study(study, progress)
        run.store.keep_only([*run.keys.values(), *(result.key for result in study.results)])
    return study


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"another run is writing to {folder}") from error
    with held:
        yield
