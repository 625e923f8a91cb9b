"""RBF surfaces beside their peers, all given one oriented point cloud; and table 1 of the RBF paper.

Needs the `benchmarks` extra. Every method is held to one thread.
"""

from dataclasses import replace

import numpy as np
import pymeshlab
from common import arguments, table, timed
from scipy import ndimage
from scipy.interpolate import RBFInterpolator
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import skeletal_learning as sl
from shapes import polydata
from skeletal_learning.geometry.cleaning import closed_parts
from skeletal_learning.geometry.contour import zero_surface
from skeletal_learning.geometry.distance import ClosestPoints
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.rays import contains
from skeletal_learning.geometry.sampling import random_points
from skeletal_learning.parallel.threads import one_thread
from skeletal_learning.surface.loading import load_surface

args = arguments(__doc__, points=16000, each=2)
SHELL = 0.006  # of the bounding box's diagonal
GRID = 160


def cloud(mesh, count):
    points = random_points(mesh, count, np.random.default_rng(0))
    normals = mesh.area_vectors[ClosestPoints(mesh)(points)[1]]
    return points, normals / np.linalg.norm(normals, axis=1, keepdims=True)


def diagonal(points):
    return float(np.linalg.norm(np.ptp(points, axis=0)))


def meshed(function, points):
    """The zero surface of a peer's function near the cloud only, which spares it its false sheets further off."""
    spacing = diagonal(points) / GRID
    low = points.min(0) - 4 * spacing
    near = np.zeros(np.ceil(np.ptp(points, axis=0) / spacing).astype(int) + 9, dtype=bool)
    near[tuple(np.rint((points - low) / spacing).astype(int).T)] = True
    near = ndimage.binary_dilation(near, np.ones((3, 3, 3)))
    values = np.zeros(near.shape, dtype=np.float32)
    values[near] = function(np.argwhere(near) * spacing + low)
    values = values[
        tuple(ndimage.distance_transform_edt(~near, return_distances=False, return_indices=True))
    ]
    mesh = zero_surface(np.pad(values, 1, constant_values=-1))
    return Mesh((mesh.vertices - 1) * spacing + low, mesh.faces)


def poisson(points, normals):
    meshes = pymeshlab.MeshSet()
    meshes.add_mesh(pymeshlab.Mesh(vertex_matrix=points, v_normals_matrix=normals))
    meshes.generate_surface_reconstruction_screened_poisson(depth=8, threads=1)
    return Mesh(meshes.current_mesh().vertex_matrix(), meshes.current_mesh().face_matrix())


def interpolator(points, normals):
    step = SHELL / 3 * diagonal(points)
    places = np.concatenate([points, points - step * normals, points + step * normals])
    return meshed(
        RBFInterpolator(places, np.repeat([0, step, -step], len(points)), neighbors=40), points
    )


def svm(points, normals):
    step, size = SHELL * diagonal(points), diagonal(points)
    places, sides = (
        np.concatenate([points - step * normals, points + step * normals]),
        np.repeat([1, -1], len(points)),
    )
    machine = SVC(C=10, gamma=0.5 / (0.025 * size) ** 2, cache_size=2000).fit(places, sides)
    return meshed(machine.decision_function, points)


def by_recipe(recipe):
    return lambda points, normals: meshed(
        sl.fit_rbf(points, normals=normals, recipe=recipe).value, points
    )


METHODS = {
    "ours": lambda points, normals: sl.fit_rbf(points, normals=normals).boundary,
    "the paper's recipe": by_recipe(sl.Recipe.paper()),
    "the same, with shells along the normals": by_recipe(
        replace(sl.Recipe.paper(), shells="normals")
    ),
    "screened Poisson": poisson,
    "RBFInterpolator": interpolator,
    "RBF-kernel SVM": svm,
}


def surfaces():
    groups = {
        "livers": sorted(args.data.glob("livers/*"))[: args.each],
        "bunny": sorted(args.data.glob("bunny/*")),
        "hippocampi": sorted(args.data.glob("hippocampus-meshes/*"))[: args.each],
    }
    for name, method in METHODS.items():
        row = [name]
        for paths in groups.values():
            runs = []
            for mesh in (load_surface(path).mesh for path in paths):
                given = cloud(mesh, args.points)
                result, _, cpu = timed(lambda: method(*given))
                error = sl.compare(polydata(closed_parts(result).part(0)), polydata(mesh)).mean
                runs.append((1000 * error / diagonal(mesh.vertices), cpu))
            row.extend(np.mean(runs, axis=0))
        yield row


def classification():
    mesh = load_surface(sorted(args.data.glob("livers/*"))[0]).mesh
    (points, normals), shell = cloud(mesh, args.points), 2.0
    places = np.concatenate([points, points - shell * normals, points + shell * normals])
    classes = np.repeat([0, 1, -1], len(points))
    true = (classes == 0) | (
        contains(mesh, places) == (classes > 0)
    )  # a few offsets cross a thin part
    places, classes = places[true], classes[true]
    methods = {
        "ours": lambda x, y: sl.fit_rbf_to_classes(x, y, shell).classify,
        "the paper's units and solver": lambda x, y: (
            sl.fit_rbf_to_classes(x, y, shell, units=8000, recipe=sl.Recipe.paper()).classify
        ),
        "naive Bayes": lambda x, y: GaussianNB().fit(x, y).predict,
        "nearest neighbour": lambda x, y: KNeighborsClassifier(1).fit(x, y).predict,
        "5 nearest neighbours": lambda x, y: KNeighborsClassifier(5).fit(x, y).predict,
        "RBF-kernel SVM": lambda x, y: (
            SVC(C=100, gamma=0.5 / 15**2, cache_size=2000).fit(x, y).predict
        ),
    }
    splits = [
        np.split(np.random.default_rng(seed).permutation(len(places)), [3 * len(places) // 5])
        for seed in range(5)
    ]
    for name, train in methods.items():
        rounds = [
            100 * np.mean(train(places[a], classes[a])(places[b]) == classes[b]) for a, b in splits
        ]
        yield name, np.mean(rounds), min(rounds), max(rounds)


with one_thread():
    table(
        ["Method", "Livers, error", "CPU s", "Bunny, error", "CPU s", "Hippocampi, error", "CPU s"],
        surfaces(),
    )
    table(["Classifier", "Accuracy, %", "Worst round", "Best round"], classification())
