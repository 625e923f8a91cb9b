"""Meshes of very many triangles, or of very many pieces."""

import numpy as np
import pytest

from shapes import ellipsoid, joined, polydata
from skeletal_learning.geometry import cleaning, mesh
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.surface import parts
from skeletal_learning.surface.loading import load_surface

BODY = ellipsoid((14, 9, 6), (30, -20, 10), 3)


def test_a_mesh_that_is_taken_in_blocks_has_the_same_measures(monkeypatch):
    names = ("face_bounds", "area_vectors", "volume", "centre", "vertex_normals")
    whole = [*(getattr(BODY, name) for name in names), BODY.covariance()]
    monkeypatch.setattr(mesh, "MOST_KEPT", 500)
    monkeypatch.setattr(mesh, "BLOCK_FACES", 99)
    monkeypatch.setattr(cleaning, "BLOCK_FACES", 99)
    large = Mesh(BODY.vertices, BODY.faces)
    in_blocks = [*(getattr(large, name) for name in names), large.covariance()]
    for found, expected in zip(in_blocks, whole):
        np.testing.assert_allclose(found, expected, atol=1e-9)
    assert "corners" not in vars(large)
    assert (cleaning.is_watertight(large.faces), cleaning.count_handles(large)) == (True, 0)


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
    contains = parts.contains

    def counting(part, points):
        tested.append(len(points))
        return contains(part, points)

    monkeypatch.setattr(parts, "contains", counting)
    surface = load_surface(polydata(joined(*balls, core, outer, cavity)), whole=True)
    expected = 512 * balls[0].volume + outer.volume - cavity.volume + core.volume
    assert surface.mesh.volume == pytest.approx(expected)
    assert tested == [12, 6]
