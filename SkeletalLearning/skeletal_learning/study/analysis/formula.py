"""From a formula to a design that can be estimated, or to one clear message."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula, SimpleFormula
from formulaic.errors import FormulaicError

from ...errors import InputError, counted, listed
from ...findings import Finding
from ...geometry.arrays import Array
from ...stats.linear import Design
from .covariates import covariates
from .options import ModelOptions
from .sample import Sample

SPARE_CASES = 2  # beyond the model's columns
SPARE_SUBJECTS = 2  # beyond the tested columns


@dataclass(frozen=True, eq=False)
class Model:
    """A formula, applied to one study's cases.

    Attributes:
        formula: As it was given.
        sample: The cases that have every value.
        frame: Their values of the formula's columns.
        term: The one that is tested.
        variables: The columns in that term.
        contrasts: What each of its effects means, in words.
        design: The matrices.
        findings: What a reader of the effects must know.
    """

    formula: str
    sample: Sample
    frame: pd.DataFrame
    term: str
    variables: list[str]
    contrasts: list[str]
    design: Design
    findings: tuple[Finding, ...]


def build_model(sample: Sample, formula: str, options: ModelOptions) -> Model:
    """The model, or an `InputError` that says why it cannot be estimated."""
    parsed = _parsed(formula)
    terms = _terms(parsed)
    tested = _tested_term(terms, options.test)
    columns = set(map(str, parsed.required_variables))
    sample = sample.complete_in(columns)
    categories = re.findall(r"\bC\(\s*`?(.+?)`?\s*[,)]", formula)
    frame = covariates(sample, columns, categories, options.baseline)
    for name in frame:
        if frame[name].nunique() < 2:
            value = sample.cells[sample.column_named(name)][0]
            raise InputError(f"{name} is {value} in every case, so it has no effect to estimate")

    matrix = _model_matrix(parsed, frame)
    values = matrix.to_numpy(dtype=float)
    places = matrix.model_spec.term_indices
    _require_estimable(values, places, sample)
    design = Design(
        values[:, places[tested]], np.delete(values, places[tested], 1), sample.subjects
    )
    _require_enough_subjects(design, frame[_variables(tested)].select_dtypes("category"))
    contrasts = [_in_words(name, frame) for name in matrix.columns[places[tested]]]
    findings = (*sample.findings, *_conditions(tested, terms, frame))
    return Model(
        formula, sample, frame, str(tested), _variables(tested), contrasts, design, findings
    )


def tested_term(formula: str, test: str | None) -> str:
    """The `term` of this formula's model, whatever the study."""
    return str(_tested_term(_terms(_parsed(formula)), test))


def _terms(parsed: Any) -> list[Any]:
    return [term for term in parsed if term.degree]


def _parsed(formula: str) -> Any:
    if "|" in formula:
        raise InputError(
            "leave terms such as (1|subject) out; subjects are always taken into account", "formula"
        )
    try:
        parsed = Formula(formula)
        _ = parsed.required_variables  # parses the code in it
    except (FormulaicError, SyntaxError) as error:
        raise InputError(
            f"the formula {formula!r} cannot be read: {_first_line(error)}", "formula"
        ) from error
    if not isinstance(parsed, SimpleFormula):
        raise InputError(
            "a formula has no left side, since every map and measure is tested", "formula"
        )
    if {term.degree > 0 for term in parsed} != {True, False}:
        raise InputError("a formula needs at least one term, and keeps its intercept", "formula")
    return parsed


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def _variables(term: Any) -> list[str]:
    names = (
        sorted(SimpleFormula([type(term)([factor])]).required_variables) for factor in term.factors
    )
    return [str(name) for own in names for name in own]


def _tested_term(terms: Sequence[Any], test: str | None) -> Any:
    if test is None:
        holding_the_first = [term for term in terms if set(terms[0].factors) <= set(term.factors)]
        return max(holding_the_first, key=lambda term: term.degree)

    def plain(parts: Sequence[object]) -> set[str]:
        return {re.sub(r"[\s`]", "", str(part)).casefold() for part in parts}

    wanted = plain(re.split(r":|(?<!\*)\*(?!\*)", test))
    found = [term for term in terms if plain(term.factors) == wanted]
    found = found or [term for term in terms if plain(_variables(term)) == wanted]
    if len(found) != 1:
        raise InputError(
            f"{test!r} is not one of the formula's terms: {listed(list(map(str, terms)))}", "test"
        )
    return found[0]


def _model_matrix(parsed: Any, frame: pd.DataFrame) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # what is not finite is refused later
            return parsed.get_model_matrix(frame, na_action="ignore", context={})
    except FormulaicError as error:
        raise InputError(
            f"the formula cannot be applied: {_first_line(error)}", "formula"
        ) from error


def _require_estimable(values: Array, places: dict[Any, list[int]], sample: Sample) -> None:
    rows, columns = values.shape
    if rows < columns + SPARE_CASES:
        widest = max(places, key=lambda term: len(places[term]))
        cause = f"; {widest} alone has {len(places[widest])}" if len(places[widest]) > 2 else ""
        raise InputError(
            f"{counted(rows, 'case')} are too few for a model of {columns} columns{cause}"
        )
    for term, own in places.items():
        faulty = ~np.isfinite(values[:, own]).all(1)
        if faulty.any():
            raise InputError(f"{term} is not a finite number for {sample.ids[faulty.argmax()]}")
    lengths = np.linalg.norm(values, axis=0)
    news = np.abs(np.linalg.qr(values)[1].diagonal())
    earlier: list[str] = []
    for term, own in places.items():
        if (news[own] <= 1e-8 * lengths[own]).any():
            cause = f"collinear with {', '.join(earlier)}" if earlier else "constant"
            empty = ", or a combination of its levels has no case" if term.degree > 1 else ""
            raise InputError(f"{term} cannot be estimated: it is {cause}{empty}")
        earlier += [str(term)] if term.degree else []


def _require_enough_subjects(design: Design, categories: pd.DataFrame) -> None:
    count = len(design.subjects.numbers)
    if count < design.tested.shape[1] + SPARE_SUBJECTS:
        hint = "without a subject column, the cases of one file count as one"
        raise InputError(f"there are too few subjects for this term: {count}; {hint}")
    if len(categories.columns):
        cells = [categories[name] for name in categories]
        sizes = pd.Series(design.subjects.of_row).groupby(cells, observed=True).nunique()
        if sizes.min() < 2:
            raise InputError(f"only one subject is {sizes.idxmin()!r}, so its variance is unknown")


def _in_words(column: str, frame: pd.DataFrame) -> str:
    """A column such as group[T.b]:time, as "b minus a, per unit of time"."""
    parts = []
    for factor in re.split(r":(?![^\[]*\])", column):
        level = re.fullmatch(r"(?:C\(`?)?(.*?)`?\)?\[T\.(.*)\]", factor)
        if level and level[1] in frame.select_dtypes("category"):
            parts.append(f"{level[2]} minus {frame[level[1]].cat.categories[0]}")
        else:
            parts.append(factor if "[" in factor else f"per unit of {factor}")
    return ", ".join(parts)


def _conditions(tested: Any, terms: Sequence[Any], frame: pd.DataFrame) -> list[Finding]:
    """A term that is part of an interaction has its effect at one value of the other columns."""
    above = [term for term in terms if set(tested.factors) < set(term.factors)]
    others = sorted({name for term in above for name in _variables(term)} - set(_variables(tested)))
    categories = frame.select_dtypes("category")
    values = [
        f"{name} is {frame[name].cat.categories[0] if name in categories else 0}" for name in others
    ]
    message = (
        f"{tested} is part of an interaction, so this is its effect where {' and '.join(values)}"
    )
    return [Finding("model.interaction", "note", message)] if values else []
