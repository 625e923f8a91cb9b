"""The options of a study's statistics."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ..options import (
    CONDITIONS,
    SHARE,
    SWITCH,
    Options,
    names,
    number,
    one_of,
    option,
    path,
    text,
    whole,
)
from ..roster.options import TableOptions

VARIATIONS = ("where", "asymmetry", "correction", "validate-by")  # each makes another question


@dataclass(frozen=True)
class SampleOptions(TableOptions):
    """Whom a question is asked of."""

    where: tuple[str, ...] = option(
        "where", (), CONDITIONS, "use only the cases that have one of these levels"
    )
    asymmetry: bool = option(
        "asymmetry", False, SWITCH, "ask it of each person's left less their right"
    )


@dataclass(frozen=True)
class InferenceOptions(SampleOptions):
    """What a model and a classifier share."""

    baseline: tuple[str, ...] = option(
        "baseline",
        (),
        names("LEVEL"),
        "the level that the others are compared with, as LEVEL or COLUMN=LEVEL; if not given, "
        "the first in alphabetical order",
    )
    permutations: int = option("permutations", 5000, whole(19, 1_000_000), "how many p rests on")
    seed: int = option("seed", 0, whole(0), "of the permutations and the folds")


@dataclass(frozen=True)
class ModelOptions(InferenceOptions):
    """How a formula is tested."""

    test: str | None = option(
        "test",
        None,
        text("TERM"),
        'the term to test, or two of its levels as "c minus a"; if not given, the first term, or '
        "its highest interaction",
    )
    alpha: float = option("alpha", 0.05, SHARE, "the corrected p that a region must reach")
    correction: str = option(
        "correction",
        "max",
        one_of("max", "tfce"),
        "how a map's p is corrected: max finds a small strong effect, and tfce a wide weak one",
    )
    carried: str | None = option(
        "carried", None, path("DIR"), "also test the measures in this folder, which carry wrote"
    )
    power: float | None = option(
        "power",
        None,
        number("above 0 and at most 1", "SHARE", lambda share: 0 < share <= 1),
        "find how many subjects a new study needs, to detect this share of the effect seen",
    )


@dataclass(frozen=True)
class ClassifierOptions(InferenceOptions):
    """How two classes are told apart."""

    adjust: str | None = option(
        "adjust",
        None,
        text("FORMULA"),
        'covariates to remove before classifying, such as "age + C(site)", or 1 for none',
    )
    validate_by: str | None = option(
        "validate_by",
        None,
        text("COLUMN"),
        "hold out each level of this column in turn, such as each site, and report each",
    )


@dataclass(frozen=True)
class QuestionOptions(Options):
    """What the `stats` command is asked."""

    formula: str | None = option(
        "formula", None, text("FORMULA"), 'a linear model, such as "group + age + sex"'
    )
    classify: str | None = option(
        "classify", None, text("COLUMN"), "tell this column's two classes apart"
    )
    reliability: bool = option(
        "reliability", False, SWITCH, "map the test-retest reliability of repeated scans"
    )


def variations_of(options: Iterable[Options]) -> list[str]:
    """Those of the `VARIATIONS` that any of these sets has given, with their values."""
    given = (argument.lstrip("-") for each in options for argument in each.arguments())
    return sorted({argument for argument in given if argument.partition("=")[0] in VARIATIONS})
