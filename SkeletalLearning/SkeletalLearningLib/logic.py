"""The module's logic: nodes in, nodes out, with no widget."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

import slicer

import skeletal_learning
from skeletal_learning.errors import InputError
from skeletal_learning.findings import verdict_of
from skeletal_learning.io.names import safe_name, stem
from skeletal_learning.io.overwriting import Protection
from skeletal_learning.loading import load_result
from skeletal_learning.results import KINDS, Kind, write_result

from . import colouring, dependencies, display, placement, tables
from .command import run_command
from .record import Record
from .roles import SURFACES
from .source import Source
from .summary import error_words, in_words

if TYPE_CHECKING:
    from skeletal_learning import CaseResult, Study

    from .live import LiveUpdate
    from .person import PersonMaps
    from .study.maps import Maps
    from .study.review import Review

Kinds = Union[Sequence[Kind], Mapping[Kind, Mapping[str, Any]]]  # alone, or each with its options
Segments = Union[str, Sequence[str], None]
Labels = Union[int, Sequence[int], None]


@dataclass(frozen=True)
class Shown:
    """An engine's `result` in RAS, the `nodes` that show it, by role, and the scene's `record`."""

    result: Any
    nodes: dict[str, Any]
    record: Record


class SkeletalLearningLogic:
    """Fits objects of the scene, and shows the results on them.

    An object is a model node; a segmentation node and a `segment`, by name or ID; or a label-map
    node and a `label`. Several segments or labels are joined. Fitting an object again updates its
    result nodes. Bad input raises `skeletal_learning.InputError`.
    """

    def fit_srep(
        self, node: Any, segment: Segments = None, label: Labels = None, **options: Any
    ) -> Shown:
        """With the engine's `fit_srep`. A failed fit raises, and removes any earlier one."""
        return self.fit("srep", Source.of(node, segment, label), **options)

    def fit_skeletal_points(
        self, node: Any, segment: Segments = None, label: Labels = None, **options: Any
    ) -> Shown:
        """Find skeletal points, with the options of the engine's `fit_skeletal_points`."""
        return self.fit("points", Source.of(node, segment, label), **options)

    def fit_rbf(
        self, node: Any, segment: Segments = None, label: Labels = None, **options: Any
    ) -> Shown:
        """Fit an RBF surface, with the options of the engine's `fit_rbf`."""
        return self.fit("rbf", Source.of(node, segment, label), **options)

    def thickness(
        self, node: Any, segment: Segments = None, label: Labels = None, **options: Any
    ) -> Shown:
        """Map the thickness of any shape, with the options of the engine's `thickness`."""
        return self.fit("thickness", Source.of(node, segment, label), **options)

    def fit(self, kind: Kind, source: Source, **options: Any) -> Shown:
        """Compute and show one kind of result: "srep", "points", "rbf" or "thickness"."""
        dependencies.ensure(dependencies.for_device(options.get("device")))
        fit = getattr(skeletal_learning, KINDS[kind].fit_name)
        result = fit(source.shape(), space="RAS", label=source.labels, **options)
        record = Record.find(source) or Record.create(source.node.GetScene(), source.name, source)
        if verdict_of(result.findings) == "failed":
            display.withdraw(record, kind, in_words(result))
            raise InputError(result.quality.reason)
        source.make_translucent()
        return Shown(result, display.show(record, result), record)

    def fit_all(self, node: Any, kinds: Kinds = ("srep",)) -> Any:
        """Fit every segment or label, and return a table node with a row for each.

        One that fails has the reason in its row, and does not stop the others.
        """
        for _ in self.fit_each(node, kinds):
            pass
        return tables.table_of(node)

    def fit_each(self, node: Any, kinds: Kinds = ("srep",)) -> Iterator[tuple[int, int]]:
        """`fit_all`, an object at a time. Yields how many are done, and how many there are."""
        options = kinds if isinstance(kinds, Mapping) else {kind: {} for kind in kinds}
        sources = Source.each(node)
        if not sources:
            raise InputError(f"'{node.GetName()}' is empty")
        for own in options.values():
            dependencies.ensure(dependencies.for_device(own.get("device")))
        rows = []
        for done, source in enumerate(sources, 1):
            if node.GetScene() is None:
                return
            if Source.from_key(node, source.key):  # the user may have removed it meanwhile
                rows.append(self._row(source, options))
                tables.fill(tables.table_of(node) or tables.new_table_of(node), rows)
            yield done, len(sources)

    def _row(self, source: Source, options: Mapping[Kind, Mapping[str, Any]]) -> tables.Row:
        measures: dict[str, float] = {}
        findings = []
        faults = []
        for kind, own in options.items():
            try:
                result = self.fit(kind, source, **own).result
            except InputError as error:
                faults.append(error_words(error))
            else:
                findings += result.findings
                measures |= result.titled_measures()
        remarks = dict.fromkeys([*faults, *(finding.message for finding in findings)])
        return {
            "Segment": source.name,
            "Verdict": "failed" if faults else verdict_of(findings),
            **{title: tables.rounded(value) for title, value in measures.items()},
            **({"Remarks": "; ".join(remarks)} if remarks else {}),
        }

    def follow_edits(
        self,
        node: Any,
        segment: Segments = None,
        label: Labels = None,
        updated: Callable[[Record], None] | None = None,
        **options: Any,
    ) -> LiveUpdate:
        """Fit the s-rep now, and after each edit until the returned object's `stop` is called.

        An edit that leaves nothing to fit removes the s-rep, and raises nothing.
        """
        from .live import LiveUpdate

        source = Source.of(node, segment, label)
        dependencies.ensure(dependencies.for_device(options.get("device")))

        def update() -> None:
            if Source.from_key(node, source.key) is None:
                return
            record = Record.find(source) or Record.create(node.GetScene(), source.name, source)
            try:
                self.fit("srep", source, **options)
            except InputError as error:
                display.withdraw(record, "srep", f"S-rep. No fit: {error_words(error)}.")
            if updated:
                updated(record)

        update()
        return LiveUpdate(node, update)

    def assess(
        self,
        node: Any,
        norms: str | Path,
        segment: Segments = None,
        label: Labels = None,
        **options: Any,
    ) -> PersonMaps:
        """Compare an object with norms, and show its map. The options are `person` and `model`."""
        from .person import PersonMaps, assessment_arguments

        outcome = run_command(
            assessment_arguments(Source.of(node, segment, label), norms, **options)
        )
        maps = PersonMaps(outcome["folder"])
        maps.show()
        return maps

    def load_sample(self) -> Any:
        """Add the built-in shape as a model node."""
        return display.add_model(skeletal_learning.sample_shape(), "Sample")

    def load(self, path: str | Path) -> Shown:
        """Show a stored s-rep, set of skeletal points, RBF model or thickness map."""
        result = load_result(path).to_space("RAS")
        record = Record.create(slicer.mrmlScene, stem(Path(path)))
        return Shown(result, display.show(record, result), record)

    def open_study(self, folder: str | Path) -> Review:
        """Open a finished study, to show its cases and decide on them."""
        from .study.review import Review

        return Review(folder)

    def load_sample_study(self, folder: str | Path | None = None) -> tuple[Review, Maps]:
        """Make the demo's scans, study and statistics, and open the last two."""
        from .study.commands import sample_arguments, sample_folder

        root = Path(os.path.abspath(folder or sample_folder()))
        run_command(sample_arguments(root))
        return self.open_study(root / "study"), self.open_statistics(root / "finding")

    def run_study(self, inputs: str | Path, folder: str | Path, *arguments: str) -> Review:
        """Run `cohort` on a table or a folder, with any further arguments, and open the study."""
        output = f"--output={os.path.abspath(folder)}"
        outcome = run_command(["cohort", os.path.abspath(inputs), output, *arguments])
        return self.open_study(outcome["folder"])

    def load_case(self, case: CaseResult) -> Record:
        """Show one of a study's `results` over its own input, in place of the last one."""
        from .study.case_view import show_case

        return show_case(case)

    def run_statistics(self, review: Review, formula: str, **options: Any) -> Path:
        """Test a term with the options of `stats`, and return its folder."""
        from .study.commands import pending_words, statistics_arguments

        if review.pending():
            raise InputError(pending_words(review))
        return Path(run_command(statistics_arguments(review, formula, **options))["folder"])

    def open_statistics(self, folder: str | Path, structure: str | None = None) -> Maps:
        """Read one structure's maps from a folder that `stats` wrote."""
        from .study.maps import Maps

        return Maps(folder, structure)

    def show_group_means(self, study: Study, column: str = "group") -> dict[str, Any]:
        """Show each group's mean shape. Returns the models, by group."""
        from .study.variation import show_group_means

        return show_group_means(study, column)

    def show_modes(self, study: Study, deviations: Mapping[int, float]) -> Any:
        """Show the shape at so many standard deviations along each mode. The first mode is 1."""
        from .study.variation import show_modes

        return show_modes(study, deviations)

    def plot(self, study: Study, x: str, y: str, by: str | None = None) -> Any:
        """Plot two modes, measures or columns of numbers in Slicer's plot view, as a chart."""
        from .study.variation import plot

        return plot(study, x, y, by)

    def colour_by_error(self, surface: Any, on: bool = True) -> None:
        """Colour a result's surface by its distance from the input, or stop doing so."""
        record = self._record(surface)
        if not on:
            colouring.colour_plainly(
                surface, next(role for role in SURFACES if record.get(role) is surface)
            )
            return
        if not surface.GetPolyData().GetPointData().HasArray("Distance"):
            from skeletal_learning.geometry.distance import ClosestPoints
            from skeletal_learning.geometry.polydata import from_polydata, surface_polydata

            if record.source is None:
                raise InputError(
                    "the input is not in the scene, so there is nothing to measure the error from"
                )
            mesh = from_polydata(surface.GetPolyData())
            shown = placement.between(surface.GetPolyData(), surface.GetParentTransformNode(), None)
            closest = ClosestPoints(from_polydata(record.source.surface()))
            surface.SetAndObservePolyData(
                surface_polydata(
                    mesh, {"Distance": closest.distances(from_polydata(shown).vertices)}
                )
            )
        colouring.colour_by(surface, "Distance")

    def to_segment(self, surface: Any) -> tuple[Any, str]:
        """Copy a result's surface into the results' own segmentation.

        Returns that node and the new segment's ID.
        """
        segmentation, is_new = self._record(surface).ensure(
            "segmentation", "vtkMRMLSegmentationNode"
        )
        if is_new:
            segmentation.CreateDefaultDisplayNodes()
            segmentation.SetSourceRepresentationToClosedSurface()
        if not slicer.vtkSlicerSegmentationsModuleLogic.ImportModelToSegmentationNode(
            surface, segmentation
        ):
            raise InputError(f"Slicer could not make a segment of '{surface.GetName()}'")
        return segmentation, segmentation.GetSegmentation().GetSegmentIDs()[-1]

    def export(self, results: Any, folder: str | Path, overwrite: bool = False) -> list[Path]:
        """Write an object's results as the command line does. `results` is any of their nodes.

        Like every command, it replaces only the same object's files unless `overwrite` is given.
        """
        record = self._record(results)
        source = {"scene_object": record.identity}
        name = safe_name(record.name)
        files = {kind: KINDS[kind].files(Path(folder), name, source) for kind in record.kinds}
        for kind_files in files.values():
            kind_files.require_free(Protection(overwrite=overwrite))
        shown = {kind: placement.as_shown(record, kind) for kind in files}
        paths: list[Path] = []
        for kind, kind_files in files.items():
            write_result(shown[kind], kind_files)
            paths += [*kind_files.paths, kind_files.report]
        return paths

    def to_slicersalt(self, results: Any) -> Any:
        """In SlicerSALT, add the s-rep as its native s-rep node.

        `results` is any one of the object's result nodes.
        """
        record = self._record(results)
        if not in_slicersalt() or "srep" not in record.kinds:
            raise InputError("this needs an s-rep, and SlicerSALT's own s-rep module")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "fit.srep.json")
            placement.as_shown(record, "srep").save(path)
            node = slicer.util.loadNodeFromFile(str(path), "SRepFile")
        node.SetName(f"{record.name} s-rep")
        if node.GetStorageNode():
            node.GetStorageNode().SetFileName(
                None
            )  # or saving the scene would offer the folder that has just gone
        return node

    @staticmethod
    def _record(results: Any) -> Record:
        record = (
            results
            if isinstance(results, Record)
            else Record.showing(results)
            if results and results.GetScene()
            else None
        )
        if record is None:
            raise InputError("that node is not one of SkeletalLearning's results")
        return record


def in_slicersalt() -> bool:
    """Whether SlicerSALT's s-rep module, with its reader and its node, is loaded."""
    return hasattr(getattr(slicer, "modules", None), "srep")
