"""All the arithmetic that a formula may use."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array, Scalars

MOST_COLUMNS = 20  # of one curve


class Function(NamedTuple):
    """One in two steps, so that a new person's value can be treated just as the sample's were.

    Attributes:
        learn: Takes the sample's values and the formula's settings, and gives a few numbers.
        apply: Takes any values and those numbers.
    """

    learn: Callable[..., list[float]]
    apply: Callable[[Scalars, list[float]], Array]


def _moments(x: Scalars) -> list[float]:
    return [float(x.mean()), float(x.std(ddof=1))]


def _scaled(x: Scalars, learnt: list[float]) -> Scalars:
    return (x - learnt[0]) / learnt[1]


def _polynomials(x: Scalars, degree: float = 1) -> list[float]:
    """The moments, and the coefficients of orthogonal polynomials with a deviation of one."""
    powers = _scaled(x, _moments(x))[:, None] ** np.arange(1 + _count(degree, "degree", 1, x))
    triangle = np.linalg.qr(powers)[1]
    coefficients = np.linalg.inv(triangle) * np.sign(triangle.diagonal()) * np.sqrt(len(x) - 1)
    return [*_moments(x), *coefficients.ravel().tolist()]


def _poly(x: Scalars, learnt: list[float]) -> Array:
    count = round(np.sqrt(len(learnt) - 2))
    powers = _scaled(x, learnt)[:, None] ** np.arange(count)
    return powers @ np.reshape(learnt[2:], (count, count))[:, 1:]


def _knots(x: Scalars, df: float | None = None, degree: float = 3) -> list[float]:
    """The degree, and then knots at the quantiles, as R's bs places them."""
    order = 1 + _count(degree, "degree", 1, x)
    columns = _count(degree if df is None else df, "df", order - 1, x)
    quantiles = np.quantile(x, np.linspace(0, 1, columns - order + 3))
    return [order - 1, *np.pad(quantiles, order - 1, mode="edge").tolist()]


def _bs(x: Scalars, learnt: list[float]) -> Array:
    """The B-splines, less the first."""
    from scipy.interpolate import BSpline

    return BSpline.design_matrix(x, learnt[1:], int(learnt[0]), extrapolate=True).toarray()[:, 1:]


def _count(given: float, name: str, least: int, x: Scalars) -> int:
    most = min(len(np.unique(x)) - 1, MOST_COLUMNS)
    if given not in range(least, most + 1):
        limits = f"at least {least} and, with these values, at most {most}"
        raise InputError(f"{name} must be a whole number, {limits}", "formula")
    return int(given)


def _of_each_value(function: Callable[[Scalars], Scalars]) -> Function:
    return Function(lambda x: [], lambda x, _: function(x))


FUNCTIONS: dict[str, Function] = {
    "I": _of_each_value(lambda x: x),
    **{
        name: _of_each_value(getattr(np, name))
        for name in ("abs", "exp", "log", "log1p", "log2", "log10", "sqrt", "square")
    },
    "center": Function(_moments, lambda x, learnt: x - learnt[0]),
    "scale": Function(_moments, _scaled),
    "poly": Function(_polynomials, _poly),
    "bs": Function(_knots, _bs),
}
OPERATORS: dict[str, Callable[[Array, Array], Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
