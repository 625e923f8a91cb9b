"""The declared list of all that a study's folder holds, but for its record and its stored fits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, product
from pathlib import Path

from ...io.outputs import ANY_NAME, Output, OutputFolder, names_of
from ...io.storage import array_digest, write_text
from ...io.tables import write_table
from ..finished.model import Study
from ..finished.modes import ENDS, SHOWN_MODES
from ..seam.protocols import FileSet, Representation, Rows
from . import tables
from .upgrade import had_file
from .views import VIEW, view_script

LEDGER = ".written.json"
REPORT = "report.html"


def study_folder(
    folder: Path,
    representations: Iterable[Representation],
    last: Study | None,
    earlier: Iterable[str] = (),
) -> OutputFolder:
    """The folder, which knows the files of its last study even if the ledger has been lost."""
    if last:
        outputs = study_outputs(last.representation, [result.case.name for result in last.results])
        written = names_of(output for output in outputs if output.applies(last))
        earlier = [
            *earlier,
            REPORT,
            *(name for name in written if had_file(last.format_version, name)),
        ]
    patterns = [REPORT, *names_of(possible_outputs(representations, [ANY_NAME]))]
    return OutputFolder(folder, LEDGER, patterns, earlier)


def possible_outputs(
    representations: Iterable[Representation], names: Sequence[str]
) -> Iterator[Output[Study]]:
    """Those of a study that may take any of these representations."""
    return chain.from_iterable(study_outputs(each, names) for each in representations)


def study_outputs(representation: Representation, names: Sequence[str]) -> Iterator[Output[Study]]:
    """The outputs that a study may have, if its cases have these names."""
    for name in names:
        yield _case_output(representation.native_files, name, is_aligned=False)
        yield _case_output(representation.aligned_files, name, is_aligned=True)
        yield _view_output(name)
    mean = representation.mean_files
    yield Output(
        mean.names("mean"),
        lambda study, paths: mean.write(study.mean_shape, paths),
        lambda study: study.mean is not None,
    )
    yield _table("measures.csv", tables.measures)
    yield _table("thickness.csv", tables.thickness, lambda study: study.representation.is_closed)
    yield _table("transforms.csv", tables.transforms)
    yield _table("profiles.csv", tables.profiles, lambda study: study.representation.has_profiles)
    yield _table("change.csv", tables.change, lambda study: study.has_visits)
    yield _table("modes/scores.csv", tables.mode_scores, lambda study: study.shown_modes)
    yield _table("modes/variance.csv", tables.mode_variance, lambda study: study.shown_modes)
    for mode, end in product(SHOWN_MODES, ENDS):
        yield _mode_output(representation, mode, end)
    yield from map(_list_output, representation.list_names)


def _case_output(files: FileSet, name: str, is_aligned: bool) -> Output[Study]:
    """The native shape depends on the fit alone, and the aligned one on its matrix too."""

    def write(study: Study, paths: list[Path]) -> None:
        result = study.by_name[name]
        files.write(result.aligned if is_aligned else result.native, paths)

    def source(study: Study) -> object:
        result = study.by_name[name]
        assert result.fit is not None
        assert result.matrix is not None
        return result.key, array_digest(result.fit.points, *[result.matrix] * is_aligned)

    return Output(
        files.names(name), write, lambda study: study.by_name[name].finished, name, source
    )


def _view_output(name: str) -> Output[Study]:
    """A failed fit has one too, so that the user can see why it failed."""

    def write(study: Study, paths: list[Path]) -> None:
        write_text(paths[0], view_script(study, study.by_name[name]))

    def source(study: Study) -> object:
        result = study.by_name[name]
        return result.key, None if result.matrix is None else array_digest(result.matrix)

    return Output([VIEW.format(name)], write, lambda study: study.by_name[name].fit, name, source)


def _table(
    name: str, rows: Callable[[Study], Rows], applies: Callable[[Study], object] = bool
) -> Output[Study]:
    return Output([name], lambda study, paths: write_table(paths[0], rows(study)), applies)


def _mode_output(representation: Representation, mode: int, end: str) -> Output[Study]:
    files = representation.mode_files
    return Output(
        files.names(f"mode{mode}_{end}_2sd"),
        lambda study, paths: files.write(study.modes.shape(mode, ENDS[end]), paths),
        lambda study: mode in study.shown_modes,
    )


def _list_output(name: str) -> Output[Study]:
    return Output(
        [name],
        lambda study, paths: write_table(paths[0], study.lists()[0][name], for_people=False),
        lambda study: name in study.lists()[0],
    )
