"""The module's logic: nodes in, nodes out, with no widget."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Union

import slicer

import skeletal_learning
from skeletal_learning.errors import InputError
from skeletal_learning.findings import verdict_of
from skeletal_learning.io.names import safe_name, stem
from skeletal_learning.io.overwriting import Protection
from skeletal_learning.loading import load_result
from skeletal_learning.results import KINDS, Kind, kind_of_file, write_result

from . import dependencies, display
from .record import Record
from .source import Source
from .summary import in_words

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

    def fit(self, kind: Kind, source: Source, **options: Any) -> Shown:
        """Compute and show one kind of result: "srep", "points" or "rbf"."""
        dependencies.ensure(dependencies.TO_FIT[kind])
        fit = getattr(skeletal_learning, KINDS[kind].fit_name)
        result = fit(source.shape(), space="RAS", label=source.labels, **options)
        record = Record.find(source) or Record.create(source.node.GetScene(), source.name, source)
        if verdict_of(result.findings) == "failed":
            display.withdraw(record, kind, in_words(result))
            raise InputError(result.quality.reason)
        source.make_translucent()
        return Shown(result, display.show(record, result), record)

    def load_sample(self) -> Any:
        """Add the built-in shape as a model node."""
        return self._add_model(skeletal_learning.sample_shape(), "Sample")

    def load(self, path: str | Path) -> Shown:
        """Show a stored s-rep, set of skeletal points or RBF model."""
        dependencies.ensure(dependencies.GEOMETRY if kind_of_file(path) == "rbf" else ())
        result = load_result(path).to_space("RAS")
        record = Record.create(slicer.mrmlScene, stem(Path(path)))
        return Shown(result, display.show(record, result), record)

    def load_case(self, case: Any) -> Record:
        """Show one of a study's `results` on its input surface.

        A failed case shows only its input.
        """
        dependencies.ensure(dependencies.COMMANDS)
        from skeletal_learning.geometry.polydata import surface_polydata
        from skeletal_learning.geometry.spaces import conversion
        from skeletal_learning.surface.loading import load_surface

        mark = case.key or f"{case.case.path}:{case.case.selection}"
        models = slicer.util.getNodesByClass("vtkMRMLModelNode")
        node = next(
            (model for model in models if model.GetAttribute("SkeletalLearning.Case") == mark), None
        )
        if node is None:
            mesh = load_surface(case.case.path, case.case.selection, whole=case.native is None).mesh
            node = self._add_model(
                surface_polydata(mesh.transformed(conversion("LPS", "RAS"))), case.case.id
            )
            node.SetAttribute("SkeletalLearning.Case", mark)
        source = Source(node)
        record = Record.find(source) or Record.create(node.GetScene(), source.name, source)
        if case.native is None:
            display.withdraw(record, "srep", f"S-rep. No fit: {case.reason}.")
        else:
            source.make_translucent()
            display.show(record, case.native.to_space("RAS"))
        return record

    def colour_by_error(self, surface: Any, on: bool = True) -> None:
        """Colour a result's surface by its distance from the input, or stop doing so."""
        record = self._record(surface)
        if not on:
            display.colour_plainly(
                surface, next(role for role in display.SURFACES if record.get(role) is surface)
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
            closest = ClosestPoints(from_polydata(record.source.surface()))
            surface.SetAndObservePolyData(
                surface_polydata(mesh, {"Distance": closest.distances(mesh.vertices)})
            )
        display.colour_by(surface, "Distance")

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
        dependencies.ensure(dependencies.GEOMETRY)
        record = self._record(results)
        source = {"scene_object": record.identity}
        name = safe_name(record.name)
        files = {kind: KINDS[kind].files(Path(folder), name, source) for kind in record.kinds}
        for kind_files in files.values():
            kind_files.require_free(Protection(overwrite=overwrite))
        paths: list[Path] = []
        for kind, kind_files in files.items():
            write_result(record.result(kind), kind_files)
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
            record.result("srep").save(path)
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

    @staticmethod
    def _add_model(polydata: Any, name: str) -> Any:
        node = slicer.mrmlScene.AddNewNodeByClass(
            "vtkMRMLModelNode", slicer.mrmlScene.GenerateUniqueName(name)
        )
        node.SetAndObservePolyData(polydata)
        node.CreateDefaultDisplayNodes()
        node.GetDisplayNode().SetColor(0.9, 0.9, 0.95)
        node.GetDisplayNode().SetVisibility2D(True)
        return node


def in_slicersalt() -> bool:
    """Whether SlicerSALT's s-rep module, with its reader and its node, is loaded."""
    return hasattr(getattr(slicer, "modules", None), "srep")
