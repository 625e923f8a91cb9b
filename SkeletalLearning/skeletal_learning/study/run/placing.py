"""Fitting cases in a finished study's frame, each as if it were the only one."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path

from ...io.overwriting import Protection
from ...parallel.executors import core_count, local_workers
from ...parallel.threads import one_thread
from ...progress import Progress
from ...roster.cases import Case
from ...roster.contents import Contents
from ..finished.model import Study
from ..options import RunOptions
from .pipeline import Pipeline
from .planning import Plan, RunContext


def placed_alone(
    cases: Sequence[Case], frame: Study, jobs: int | None, progress: Progress
) -> Study:
    """A study in memory, with the frame's settings, template, mean and target."""
    context = RunContext(frame.settings, Contents(), Protection(), is_remote=False)
    workers = local_workers(min(jobs or core_count(), len(cases)), RunOptions.time_limit)
    with tempfile.TemporaryDirectory() as folder, one_thread(), workers as running:
        plan = Plan(Path(folder), context, None, cases=list(cases), is_each_alone=True)
        plan.template, plan.mean, plan.target = frame.template, frame.mean, frame.target
        return Pipeline([plan], running, progress).studies()[0]
