import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from skeletal_learning import InputError
from skeletal_learning.geometry.arrays import norm
from skeletal_learning.geometry.cleaning import is_watertight
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.srep.crossing import crossed_cells
from skeletal_learning.srep.grid import AXIS_SIGNS, Grid
from skeletal_learning.srep.interpolation import boundary_basis, resample_control_points
from skeletal_learning.training.generator import Warp

grids = st.builds(Grid, st.integers(3, 16).map(lambda half: 2 * half), st.integers(1, 5))


def test_the_default_grid_has_slicersalts_counts():
    assert (Grid().sheet_size, Grid().spoke_count) == (61, 146)


@pytest.mark.parametrize(("lines", "steps"), [(23, 2), (4, 2), (24, 0)])
def test_impossible_grids_are_refused(lines, steps):
    with pytest.raises(InputError, match="even number of lines"):
        Grid(lines, steps)


def test_an_ellipsoids_grid_follows_slicersalts_formulae():
    a, b, c = 1.0, 0.5, 0.25
    long, wide = (a * a - c * c) / a, (b * b - c * c) / b
    warp, grid = Warp(b, c), Grid()
    control_points = warp.control_points(grid) - warp(np.zeros((1, 3)))
    for line in range(24):
        t = np.pi - 2 * np.pi * line / 24
        spine = np.array([0.9 * (long**2 - wide**2) / long * np.cos(t), 0, 0])
        edge = 0.9 * np.array([long * np.cos(t), wide * np.sin(t), 0])
        for step in range(3):
            x, y, _ = base = spine + step / 2 * (edge - spine)
            tip = [a * x / long, b * y / wide, c * np.sqrt(1 - (x / long) ** 2 - (y / wide) ** 2)]
            index = grid.sheet_index[line, step]
            assert control_points[[index, grid.sheet_size + index]] == pytest.approx(
                np.array([base, tip]), abs=1e-12
            )


@given(grids)
def test_the_skin_is_closed_and_faces_outward(grid):
    assert is_watertight(grid.boundary_faces)
    assert Mesh(grid.on_unit_ball(0.7)[grid.sheet_size :], grid.boundary_faces).volume > 2


@given(grids)
def test_relabelling_is_the_same_as_reflecting_an_ellipsoid(grid):
    control_points = grid.on_unit_ball(0.7)
    for signs in AXIS_SIGNS:
        assert control_points[grid.relabelling(signs)] == pytest.approx(control_points * signs)


@given(grids)
def test_the_dense_skin_passes_through_the_tips(grid):
    tips = np.random.default_rng(0).normal(size=(grid.spoke_count, 3))
    assert cdist(tips, boundary_basis(grid, 2) @ tips).min(1).max() < 1e-12


def test_interpolation_follows_a_sphere():
    fine = Grid(60, 5)
    control_points = resample_control_points(Grid().on_unit_ball(0.7), Grid(), fine)
    assert norm(control_points[fine.sheet_size :]) == pytest.approx(1, abs=0.015)
    assert np.abs(norm(control_points[fine.sheet_size :]) - 1).mean() < 0.003
    assert norm(control_points - fine.on_unit_ball(0.7)).mean() < 0.012


def test_swapping_two_tips_crosses_their_cells():
    bases, tips = Grid().spoke_tables(Warp(0.5, 0.25).control_points(Grid()))
    assert not crossed_cells(bases, tips).any()
    tips[[5, 6], 1:3] = tips[[6, 5], 1:3]
    assert crossed_cells(bases, tips)[5, 1]
    assert not crossed_cells(bases, tips)[10:].any()
