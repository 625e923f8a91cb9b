"""Local thickness beside trimesh's and the localthickness package, on label maps of known shapes."""

import localthickness
import numpy as np
import trimesh
from common import arguments, table, timed
from scipy import ndimage

import skeletal_learning as sl
from shapes import polydata
from skeletal_learning.geometry.arrays import norm
from skeletal_learning.geometry.spaces import affine
from skeletal_learning.io.images import Image
from skeletal_learning.parallel.threads import one_thread

arguments(__doc__)
VOXEL = 0.4
POINTS = VOXEL * np.moveaxis(np.indices([121] * 3), 0, -1) - 24.05


def wall(points):
    return 20 - norm(points), norm(points - [1.5, 0, 0]) - 16.5


SHAPES = {
    "Hollow ball, 2 to 5 mm": (np.minimum(*wall(POINTS)) > 0, lambda points: sum(wall(points))),
    "Ring, 6 mm": (np.hypot(norm(POINTS[..., :2]) - 14, POINTS[..., 2]) < 3, lambda _: 6),
    "Tilted disc, 3 mm": (
        (np.abs(POINTS @ [0.36, 0.48, 0.8]) < 1.5) & (norm(POINTS) < 20),
        lambda _: 3,
    ),
}


def rows():
    for name, (mask, known) in SHAPES.items():
        mask = np.pad(mask[ndimage.find_objects(mask.astype(int))[0]], 2)
        corner = POINTS[SHAPES[name][0]].min(0) - 2 * VOXEL
        image = Image(mask[None].astype(np.uint8), affine(VOXEL * np.eye(3), corner))
        mesh = sl.thickness(image).boundary
        voxels = (mesh.vertices - corner) / VOXEL
        nearest = ndimage.distance_transform_edt(~mask, return_indices=True)[1][
            (slice(None), *np.rint(voxels).astype(int).T)
        ]

        def by_trimesh(method):
            own = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
            return trimesh.proximity.thickness(
                own,
                mesh.vertices - 1e-3 * mesh.vertex_normals,
                normals=mesh.vertex_normals,
                method=method,
            )

        methods = {
            "ours, from the mesh": lambda: sl.thickness(polydata(mesh)).values,
            "trimesh, rays by Embree": lambda: by_trimesh("ray"),
            "ours, from the voxels": lambda: sl.thickness(image).values,
            "localthickness": lambda: (
                2 * VOXEL * localthickness.local_thickness(mask)[tuple(nearest)]
            ),
        }
        for method, measure in methods.items():
            values, _, cpu = timed(measure, 7)
            errors = 100 * np.abs(values / known(mesh.vertices) - 1).clip(0, 100)
            yield name, method, float(np.median(errors)), float(np.percentile(errors, 95)), cpu


with one_thread():
    table(["Shape", "Method", "Median error, %", "95th percentile", "CPU s"], rows())
