"""What a closed case has under its vertices: its thickness, and its medial spheres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...findings import Finding
from ...geometry.arrays import Points, Scalars, Vectors, dot, norm, unit
from ...geometry.distance import ClosestPoints
from ...geometry.mesh import Mesh
from ...geometry.pose import Pose
from ...local_thickness.diameters import clean_samples, local_thickness
from ...points.medial import grown_to_medial

SAMPLES_A_VERTEX = 3  # more would find detail that the mean's vertices cannot hold


@dataclass(frozen=True, eq=False)
class Interior:
    """The thickness at each vertex, the spheres' centres, and their spokes to the surface."""

    thickness: Scalars
    centres: Points
    spokes: Vectors
    findings: list[Finding]

    @classmethod
    def of(cls, surface: Mesh, closest: ClosestPoints, fit: Mesh, centres: Points) -> Interior:
        """Of a closed surface, at a mesh on it, and near centres that were carried into it."""
        pose = Pose.of(surface)
        mesh = pose.local_mesh(surface)
        depth = surface.volume / surface.area / pose.scale
        samples, findings = clean_samples(mesh, depth, SAMPLES_A_VERTEX * len(fit.vertices))
        thickness = local_thickness(mesh, depth, samples, pose.local_mesh(fit), gradual=True)

        feet, faces = closest(centres)
        outward = unit(surface.area_vectors[faces])
        is_outside = dot(centres - feet, outward) > 0  # as it can be beside a thin wall
        just_inside = feet - 0.01 * depth * pose.scale * outward
        centres = np.where(is_outside[:, None], just_inside, centres)
        medial = grown_to_medial(pose.to_local(centres), pose.to_local(feet), mesh, samples)[0]
        centres = pose.to_world(medial)
        return cls(pose.scale * thickness, centres, closest(centres)[0] - centres, findings)

    @property
    def radii(self) -> Scalars:
        return norm(self.spokes)
