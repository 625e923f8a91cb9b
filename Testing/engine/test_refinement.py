import numpy as np
import pytest

from examples import DOCS
from shapes import polydata
from skeletal_learning.srep import terms
from skeletal_learning.srep.iterate import Iterate, Problem
from skeletal_learning.srep.normal_equations import NormalEquations
from skeletal_learning.surface.loading import load_surface
from skeletal_learning.surface.model import PosedSurface


@pytest.fixture(scope="module")
def iterate(shape, srep):
    """So disturbed that every term and barrier is at work."""
    posed = PosedSurface.of(load_surface(polydata(shape)))
    start = posed.pose.to_local(srep.control_points)
    points = start * [0.9, 1, 1] + 0.015 * np.random.default_rng(0).normal(size=start.shape)
    points[:61:7] = 1.1 * points[61:122:7] - 0.1 * points[:61:7]
    problem = Problem(srep.grid, posed.samples)
    problem.watch_missed_samples(points)
    return Iterate(problem, points, start, np.arange(61) % 7 == 0, barrier=0.02)


@pytest.mark.parametrize("term", terms.TERMS)
def test_each_terms_force_is_minus_half_the_gradient_of_its_energy(iterate, term, monkeypatch):
    monkeypatch.setitem(vars(iterate), "shell_weight", 1.5)
    equations = NormalEquations(len(iterate.points))
    energy = term(iterate, equations)
    assert energy(iterate.points) > 0
    for move in 1e-7 * np.random.default_rng(1).normal(size=(6, *iterate.points.shape)):
        slope = (energy(iterate.points + move) - energy(iterate.points - move)) / 2
        size = 1e-7 * np.linalg.norm(equations.force)
        assert -2 * np.sum(equations.force * move) == pytest.approx(slope, abs=1e-3 * size)


def test_a_step_lowers_the_energy(iterate):
    equations = NormalEquations(len(iterate.points))
    energies = [term(iterate, equations) for term in terms.TERMS]
    moved = iterate.points + equations.solve()
    assert sum(energy(moved) for energy in energies) < 0.5 * sum(
        energy(iterate.points) for energy in energies
    )


def test_each_term_names_its_equation_in_the_method():
    method = (DOCS / "method.md").read_text(encoding="utf-8")
    for number, term in enumerate(terms.TERMS, 1):
        assert term.__doc__.startswith(f"Equation {number}:")
        assert f"({number}) `{term.__name__}`" in method
