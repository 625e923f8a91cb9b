"""Each geometric operator against a naive reference."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from shapes import box, branching, ellipsoid, joined, motion, moved, remeshed, torus
from skeletal_learning.geometry.arrays import dot, norm, unit
from skeletal_learning.geometry.branches import longest_side_branch
from skeletal_learning.geometry.cleaning import closed_parts, count_handles, is_watertight
from skeletal_learning.geometry.distance import ClosestPoints
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.pose import Pose, kabsch_rotation
from skeletal_learning.geometry.rays import contains, lattice_crossings
from skeletal_learning.geometry.sampling import Samples, farthest_points, random_points

seeds = st.integers(0, 10_000)


def test_integrals_of_a_box():
    mesh = box((2, 3, 4)).transformed(motion(0))
    assert mesh.volume == pytest.approx(24)
    assert mesh.area == pytest.approx(52)
    assert mesh.centre == pytest.approx(motion(0)[:3, 3])


def test_a_posed_mesh_has_the_area_vectors_of_its_own_vertices(shape):
    mesh = shape.transformed(motion(4))
    local = Pose.of(mesh).local_mesh(mesh)
    a, b, c = local.vertices[local.faces.T]
    assert local.area_vectors == pytest.approx(np.cross(b - a, c - a) / 2, abs=1e-12)


def test_moments_match_random_samples(shape):
    points = random_points(shape, 400_000, np.random.default_rng(0))
    assert shape.centre == pytest.approx(points.mean(0), abs=0.05)
    assert shape.covariance() == pytest.approx(np.cov(points.T), abs=0.5)


@given(seed=seeds, scale=st.floats(1e-3, 1e3))
def test_pose_and_samples_ignore_position_units_and_meshing(shape, seed, scale):
    def canonical(mesh):
        local = Mesh(Pose.of(mesh).to_local(mesh.vertices), mesh.faces)
        return np.sort(np.abs(Samples.of(local, 300).points), axis=0)

    assert canonical(remeshed(shape, seed).transformed(motion(seed, scale))) == pytest.approx(
        canonical(shape), abs=1e-8
    )


def test_crossings_match_solving_each_ray_against_each_face():
    mesh, expected = torus(3, 1, 7, 5).transformed(motion(1, 1.0)), []
    mesh = Mesh(mesh.vertices - mesh.centre, mesh.faces)
    for axis, ray in enumerate(np.eye(3)):
        for line in np.indices((11, 11)).reshape(2, -1).T - 5:
            start = np.insert(line, axis, 0)
            for a, b, c in mesh.vertices[mesh.faces]:
                s, t, along = np.linalg.solve(np.column_stack([b - a, c - a, -ray]), start - a)
                if s > 0 and t > 0 and s + t < 1:
                    expected.append(start + along * ray)
    found = lattice_crossings(mesh, 1.0)[0]
    assert len(found) == len(expected)
    assert cdist(expected, found).min(1).max() < 1e-9


def test_rays_through_edges_and_corners_cross_evenly():
    points = lattice_crossings(box((4, 4, 4)), 1.0)[0]
    assert len(points) == 3 * 2 * 16


def test_sample_weights_integrate_the_surface(shape):
    samples = Samples.of(shape, 6000)
    assert shape.area * dot(samples.points, samples.normals) @ samples.weights / 3 == pytest.approx(
        shape.volume, rel=0.01
    )
    assert len(samples.thinned(2).points) == pytest.approx(len(samples.points) / 4, rel=0.05)


def test_contains_matches_the_winding_number():
    mesh = torus(3, 1.2, 16, 8)
    points = np.concatenate(
        [
            np.random.default_rng(0).uniform(-4, 4, (400, 3)) * [1, 1, 0.4],
            mesh.vertices * [1, 1, 0.5],
        ]
    )
    points = points[norm(ClosestPoints(mesh)(points)[0] - points) > 1e-6]
    a, b, c = unit(mesh.corners_of(slice(None))[:, None] - points[:, None])
    winding = np.arctan2(dot(a, np.cross(b, c)), 1 + dot(a, b) + dot(b, c) + dot(c, a)).sum(1) / (
        2 * np.pi
    )
    assert np.array_equal(contains(mesh, points), winding > 0.5)


def test_closest_points_match_a_dense_sample():
    mesh, rng = torus(3, 1, 10, 6), np.random.default_rng(0)
    points = rng.normal(size=(100, 3)) * 3
    feet, faces = ClosestPoints(mesh)(points)
    excess = cdist(points, random_points(mesh, 200_000, rng)).min(1) - norm(feet - points)
    assert excess.min() > -1e-9
    assert excess.max() < 0.04
    assert dot(feet - mesh.corners_of(faces)[0], mesh.area_vectors[faces]) == pytest.approx(
        0, abs=1e-9
    )


@given(seeds)
def test_farthest_points_match_the_definition(seed):
    points = np.random.default_rng(seed).normal(size=(60, 3))
    chosen = [norm(points).argmax()]
    while len(chosen) < 20:
        chosen.append(cdist(points, points[chosen]).min(1).argmax())
    assert farthest_points(points, 20).tolist() == chosen


@given(seeds)
def test_best_rotation_recovers_a_motion_and_never_mirrors(seed):
    points = np.random.default_rng(seed).normal(size=(10, 3))
    assert kabsch_rotation(points, moved(points, motion(seed))) == pytest.approx(
        motion(seed)[:3, :3].T
    )
    assert np.linalg.det(kabsch_rotation(points, -points)) == pytest.approx(1)


@given(seeds)
def test_a_shuffled_triangle_soup_is_mended(seed):
    mesh, rng = torus(3, 1, 12, 8), np.random.default_rng(seed)
    corners = rng.permutation(mesh.vertices[np.concatenate([mesh.faces, mesh.faces[:5]])])
    flipped = rng.random(len(corners)) < 0.5
    corners[flipped] = corners[flipped, ::-1]
    part = closed_parts(
        Mesh(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))
    ).part(0)
    assert is_watertight(part.faces)
    assert part.volume == pytest.approx(mesh.volume)
    assert count_handles(part) == 1


def test_parts_are_ordered_closed_and_turned_outward():
    small, large = ellipsoid((1, 1, 1), (9, 0, 0)), ellipsoid((4, 3, 2))
    parts = closed_parts(
        joined(Mesh(small.vertices, small.faces[:, ::-1]), Mesh(large.vertices, large.faces[40:]))
    )
    assert parts.volumes == pytest.approx([large.volume, small.volume], rel=1e-3)
    assert parts.part(1).volume > 0
    assert is_watertight(parts.mesh.faces)
    assert parts.patched[0] > 0 == parts.patched[1]


def test_only_a_branching_body_has_a_side_branch(shape):
    assert longest_side_branch(Samples.of(shape, 1500).points) < 0.02
    assert (
        longest_side_branch(
            Samples.of(branching([[22, 0, 0], [-22, 0, 0], [0, 22, 0]]), 1500).points
        )
        > 0.15
    )
