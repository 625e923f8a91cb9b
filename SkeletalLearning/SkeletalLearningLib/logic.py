"""The module's logic: nodes in, nodes out, with no widget."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import slicer

import skeletal_learning
from skeletal_learning.errors import InputError
from skeletal_learning.io.names import safe_name, stem

from . import dependencies, display
from .record import KINDS, Record
from .source import Source
from .summary import in_words

FITS = {"srep": "fit_srep", "points": "fit_skeletal_points", "rbf": "fit_rbf"}


@dataclass(frozen=True)
class Shown:
    """An engine's `result` in RAS world coordinates, the `nodes` that show it, by role, and the scene's `record`."""

    result: Any
    nodes: dict[str, Any]
    record: Record


class SkeletalLearningLogic:
    """Fits objects of the scene, and shows the results on them.

    An object is a model node; a segmentation node and a `segment`, by name or ID; or a label-map node and a `label`.
    Fitting it again updates its result nodes. Bad input raises `skeletal_learning.InputError`.
    """

    def fit_srep(
        self, node: Any, segment: str | None = None, label: int | None = None, **options: Any
    ) -> Shown:
        """Fit an s-rep, with the options of the engine's `fit_srep`. A failed fit raises, and removes any earlier one."""
        return self.fit("srep", Source.of(node, segment, label), **options)

    def fit_skeletal_points(
        self, node: Any, segment: str | None = None, label: int | None = None, **options: Any
    ) -> Shown:
        """Find skeletal points, with the options of the engine's `fit_skeletal_points`."""
        return self.fit("points", Source.of(node, segment, label), **options)

    def fit_rbf(
        self, node: Any, segment: str | None = None, label: int | None = None, **options: Any
    ) -> Shown:
        """Fit an RBF surface, with the options of the engine's `fit_rbf`."""
        return self.fit("rbf", Source.of(node, segment, label), **options)

    def fit(self, kind: str, source: Source, **options: Any) -> Shown:
        """Compute and show one kind of result: "srep", "points" or "rbf"."""
        dependencies.ensure(dependencies.GEOMETRY if kind == "rbf" else dependencies.NETWORKS)
        result = getattr(skeletal_learning, FITS[kind])(source.surface(), space="RAS", **options)
        record = Record.find(source) or Record.create(source.node.GetScene(), source.name, source)
        if kind == "srep" and result.quality.verdict == "failed":
            display.withdraw(record, kind, in_words(kind, result))
            raise InputError(result.quality.reason)
        source.make_translucent()
        return Shown(result, display.show(record, kind, result), record)

    def load_sample(self) -> Any:
        """Add the built-in shape as a model node."""
        return self._add_model(skeletal_learning.sample_shape(), "Sample")

    def load(self, path: str | Path) -> Shown:
        """Show a stored s-rep, set of skeletal points or RBF model."""
        path = Path(path)
        kind = next(
            (kind for kind, suffix in KINDS.items() if path.name.lower().endswith(suffix)), None
        )
        if kind is None:
            raise InputError(f"{path.name} does not end in {', '.join(KINDS.values())}")
        if kind == "rbf":
            dependencies.ensure(dependencies.GEOMETRY)
        stored: Any = skeletal_learning.load(path)
        result, record = stored.to_space("RAS"), Record.create(slicer.mrmlScene, stem(path))
        return Shown(result, display.show(record, kind, result), record)

    def load_case(self, case: Any) -> Record:
        """Show one of a study's `results` on its input surface. A failed case shows only its input."""
        dependencies.ensure(dependencies.COMMANDS)
        from skeletal_learning.geometry.polydata import surface_polydata
        from skeletal_learning.geometry.spaces import conversion
        from skeletal_learning.surface.loading import load_surface

        mark = case.key or f"{case.case.path}:{case.case.selection}"
        models = slicer.util.getNodesByClass("vtkMRMLModelNode")
        node = next(
            (each for each in models if each.GetAttribute("SkeletalLearning.Case") == mark), None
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
            display.show(record, "srep", case.native.to_space("RAS"))
        return record

    def colour_by_error(self, surface: Any, on: bool = True) -> None:
        """Colour a boundary, an RBF surface or the spheres' surface by its distance from the input, or stop doing so."""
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
            mesh, closest = (
                from_polydata(surface.GetPolyData()),
                ClosestPoints(from_polydata(record.source.surface())),
            )
            surface.SetAndObservePolyData(
                surface_polydata(mesh, {"Distance": closest.distances(mesh.vertices)})
            )
        display.colour_by(surface, "Distance")

    def to_segment(self, surface: Any) -> tuple[Any, str]:
        """Copy a result's surface into the results' own segmentation. Returns that node and the new segment's ID."""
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
        """Write all of an object's results as the command line does, in LPS. `results` is any one of their nodes."""
        dependencies.ensure(dependencies.GEOMETRY)
        record, folder = self._record(results), Path(folder)
        writers = {
            kind: import_module(f"skeletal_learning.{kind}.outputs") for kind in record.kinds
        }
        name = safe_name(record.name)
        paths = [
            folder / (name + suffix) for writer in writers.values() for suffix in writer.SUFFIXES
        ]
        existing = [path for path in paths if path.exists()]
        if existing and not overwrite:
            raise FileExistsError(f"{existing[0]} exists")
        for kind, writer in writers.items():
            writer.write_outputs(record.result(kind), folder, name)
        return paths

    def to_slicersalt(self, results: Any) -> Any:
        """In SlicerSALT, add the s-rep as its native s-rep node. `results` is any one of the object's result nodes."""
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
