"""Which of an image's labels each part of a surface belongs to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..geometry.arrays import Indices, Scalars, norm
from ..geometry.mesh import Mesh
from ..io.images import Image, Segment

DEPTHS = (0.3, 1.3, -1)  # in voxels under a vertex, where its label is looked for
CORNERS = np.array(list(product((0, 1), repeat=3)))


@dataclass(frozen=True, eq=False)
class Regions:
    """Named parts of a surface. `of_vertex` is an index into `names`, or -1 for none."""

    names: tuple[str, ...]
    of_vertex: Indices

    @classmethod
    def of(cls, mesh: Mesh, image: Image, segments: Sequence[Segment]) -> Regions:
        """Each vertex takes the segment of the nearest voxel that has one."""
        in_voxels = mesh.transformed(np.linalg.inv(image.matrix))
        of_vertex = np.full(len(mesh.vertices), -1)
        for depth in DEPTHS:
            waiting = np.flatnonzero(of_vertex < 0)
            probes = (in_voxels.vertices - depth * in_voxels.vertex_normals)[waiting, None]
            voxels = np.floor(probes).astype(np.intp) + CORNERS
            clipped = voxels.clip(0, np.subtract(image.layers.shape[1:], 1))
            labels = np.rint(image.layers[(slice(None), *np.moveaxis(clipped, -1, 0))])
            found = np.full(voxels.shape[:2], -1)
            for index, segment in enumerate(segments):
                found[labels[segment.layer] == segment.label] = index
            found[(voxels != clipped).any(-1)] = -1
            nearest = np.where(found < 0, np.inf, norm(voxels - probes)).argmin(1)
            of_vertex[waiting] = found[np.arange(len(waiting)), nearest]
        return cls(tuple(segment.name for segment in segments), of_vertex)

    def at(self, vertices: Indices) -> Regions:
        """Those of another mesh, each of whose vertices is nearest to one of these."""
        return Regions(self.names, self.of_vertex[vertices])

    def totals(self, values: Scalars) -> dict[str, float]:
        """Each region's sum, unless it has no vertex."""
        sums = np.bincount(self.of_vertex + 1, values)[1:]
        return {
            self.names[index]: float(sums[index])
            for index in np.unique(self.of_vertex)
            if index >= 0
        }

    def means(self, values: Scalars, areas: Scalars) -> dict[str, float]:
        """Each region's mean over its area."""
        own_areas = self.totals(areas)
        return {
            name: total / own_areas[name]
            for name, total in self.totals(values * areas).items()
            if own_areas[name]
        }
