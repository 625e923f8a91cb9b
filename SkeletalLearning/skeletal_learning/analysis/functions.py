"""All the arithmetic that a formula may use."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array, Scalars

MOST_COLUMNS = 20  # of one curve


def poly(x: Scalars, degree: float = 1) -> Array:
    """Orthogonal polynomials (rows, degree), each with a standard deviation of one."""
    powers = scale(x)[:, None] ** np.arange(1 + _count(degree, "degree", 1, x))
    columns, triangle = np.linalg.qr(powers)
    return (columns * np.sign(triangle.diagonal()))[:, 1:] * np.sqrt(len(x) - 1)


def bs(x: Scalars, df: float | None = None, degree: float = 3) -> Array:
    """B-splines (rows, df) with knots at the quantiles, less the first, as R's bs gives them."""
    from scipy.interpolate import BSpline

    order = 1 + _count(degree, "degree", 1, x)
    columns = _count(degree if df is None else df, "df", order - 1, x)
    quantiles = np.quantile(x, np.linspace(0, 1, columns - order + 3))
    knots = np.pad(quantiles, order - 1, mode="edge")
    return BSpline.design_matrix(x, knots, order - 1).toarray()[:, 1:]


def center(x: Scalars) -> Scalars:
    """Less the mean."""
    return x - x.mean()


def scale(x: Scalars) -> Scalars:
    """Less the mean, and over the standard deviation."""
    return center(x) / x.std(ddof=1)


def _count(given: float, name: str, least: int, x: Scalars) -> int:
    most = min(len(np.unique(x)) - 1, MOST_COLUMNS)
    if given not in range(least, most + 1):
        limits = f"at least {least} and, with these values, at most {most}"
        raise InputError(f"{name} must be a whole number, {limits}", "formula")
    return int(given)


def _of_one(function: Callable[[Scalars], Scalars]) -> Callable[[Scalars], Scalars]:
    """A second argument would be where numpy writes its result."""
    return lambda x: function(x)


FUNCTIONS: dict[str, Callable[..., Array]] = {
    "I": lambda x: x,
    **{
        name: _of_one(getattr(np, name))
        for name in ("abs", "exp", "log", "log1p", "log2", "log10", "sqrt", "square")
    },
    "center": center,
    "scale": scale,
    "poly": poly,
    "bs": bs,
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
