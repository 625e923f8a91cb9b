"""Meshes of very many triangles, or of very many pieces."""

import numpy as np
import pytest

from shapes import box, ellipsoid, joined, polydata, remeshed
from skeletal_learning.geometry import cleaning, distance, mesh
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.rays import contains
from skeletal_learning.geometry.sampling import random_points
from skeletal_learning.surface import parts
from skeletal_learning.surface.loading import load_surface

BODY = ellipsoid((14, 9, 6), (30, -20, 10), 3)


def test_a_mesh_that_is_taken_in_blocks_has_the_same_measures(monkeypatch):
    def measures():
        body = Mesh(BODY.vertices, BODY.faces)
        names = ("area_vectors", "volume", "centre", "vertex_normals")
        inside = contains(body, BODY.vertices + 0.5)
        return [*(getattr(body, name) for name in names), body.covariance(), inside]

    whole = measures()
    monkeypatch.setattr(mesh, "BLOCK_FACES", 99)
    for found, expected in zip(measures(), whole):
        np.testing.assert_allclose(found, expected, atol=1e-9)
    assert (cleaning.is_watertight(BODY.faces), cleaning.count_handles(BODY)) == (True, 0)


def test_indexing_only_the_nearby_faces_finds_the_same_closest_points(monkeypatch):
    uneven = joined(remeshed(BODY), box((60, 50, 2)), ellipsoid((2, 2, 2), (30, -20, 3), 4))
    rng = np.random.default_rng(0)
    points = random_points(uneven, 400, rng) + rng.normal(size=(400, 3)) * rng.random((400, 1)) ** 3
    expected = distance.ClosestPoints(uneven).distances(points)
    monkeypatch.setattr(distance, "MOST_INDEXED", 0)
    closest = distance.ClosestPoints(uneven)
    found = [closest.distances(few) for few in np.split(points, 100)]
    assert "_whole_locator" not in vars(closest)
    assert np.concatenate(found) == pytest.approx(expected, abs=1e-9)


def test_parts_are_found_in_any_order_of_the_vertices():
    pieces = joined(*(ellipsoid((size, 1, 1), (0, 3 * size, 0), 2) for size in (1, 3, 2)))
    order = np.random.default_rng(0).permutation(len(pieces.vertices))
    found = cleaning.closed_parts(Mesh(pieces.vertices[order], np.argsort(order)[pieces.faces]))
    assert found.part_of_face.tolist() == np.repeat([2, 0, 1], len(pieces.faces) // 3).tolist()


@pytest.mark.parametrize(
    "faces",
    [
        BODY.faces[1:],
        BODY.faces[2:],
        np.vstack([BODY.faces, BODY.faces]),
        np.vstack([BODY.faces[:1, ::-1], BODY.faces[1:]]),
    ],
)
def test_open_doubled_and_turned_faces_are_not_watertight(faces):
    assert not cleaning.is_watertight(faces)


def test_a_piece_is_tested_only_against_those_that_may_hold_it(monkeypatch):
    balls = [ellipsoid((1, 1, 1), 3.0 * np.array(place), 1) for place in np.ndindex(8, 8, 8)]
    outer, cavity, core = (ellipsoid((size,) * 3, (-20, 0, 0), 1) for size in (4, 3, 2))
    tested = []

    def counting(part, points):
        tested.append(len(points))
        return contains(part, points)

    monkeypatch.setattr(parts, "contains", counting)
    surface = load_surface(polydata(joined(*balls, core, outer, cavity)), whole=True)
    expected = 512 * balls[0].volume + outer.volume - cavity.volume + core.volume
    assert surface.mesh.volume == pytest.approx(expected)
    assert tested == [12, 6]
