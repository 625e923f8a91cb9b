"""The module's logic: nodes in, nodes out, with no widget."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from skeletal_learning.errors import InputError

from . import display
from .record import Record
from .source import Source

if TYPE_CHECKING:
    from skeletal_learning import SRep


@dataclass(frozen=True)
class Shown:
    """An engine's `result`, in RAS world coordinates, and the `nodes` that show it, by role."""

    result: Any
    nodes: dict[str, Any]


class SkeletalLearningLogic:
    """Fits objects of the scene, and shows the results on them."""

    def fit_srep(self, node: Any, segment: str | None = None, label: int | None = None, **options: Any) -> Shown:
        """Fit an s-rep to a model, a segment (by name or ID) or a label. `options` are those of the engine's `fit_srep`.

        A second call for the same object updates its nodes. A failed fit raises `InputError` and changes nothing.
        """
        from skeletal_learning import fit_srep
        from skeletal_learning.geometry.polydata import to_polydata

        source = Source.of(node, segment, label)
        mesh = source.mesh()
        srep: SRep = fit_srep(to_polydata(mesh.vertices, mesh.faces), space="RAS", **options)
        if srep.quality and srep.quality.verdict == "failed":
            raise InputError(srep.quality.reason)
        record = Record.find(source) or Record.create(node.GetScene(), source.name, source)
        source.make_translucent()
        return Shown(srep, display.show_srep(record, srep))
