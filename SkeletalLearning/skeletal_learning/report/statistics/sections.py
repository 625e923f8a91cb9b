"""The answers that are saved together, structure by structure."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

from ...analysis.formula import what_is_tested
from ...analysis.options import variations_of
from ...analysis.pairs import Pairs
from ...analysis.results import Analysis, Answer, Classification, Reliability
from ...errors import InputError
from ...io.names import safe_name
from ...roster.cases import Structure
from ...study.finished.model import Study

KINDS = ("model", "classification", "reliability")


@dataclass(frozen=True)
class Asked:
    """The questions to one study. They are known before any is answered.

    Attributes:
        structure: The study's structure, if it has one.
        study: The study's folder.
        formula: The model's formula, if one is asked for.
        term: The one that is tested, or its two levels that are.
        classified: The column whose classes are told apart, if any.
        adjusted: The covariates of that classification, if any.
        reliability: Whether that is asked for.
        tables: Each question's further table.
        variations: The options that make it another question, as `variations_of` gives them.
    """

    structure: Structure
    study: Path
    formula: str | None
    term: str | None
    classified: str | None
    adjusted: str | None
    reliability: bool
    tables: list[str | None]
    variations: list[str]

    @property
    def kinds(self) -> list[str]:
        return list(compress(KINDS, (self.formula, self.classified, self.reliability)))

    @property
    def prefix(self) -> str:
        """What the names of the structure's own files start with."""
        return f"{safe_name(self.structure)}." if self.structure else ""

    def record(self) -> dict[str, Any]:
        """What tells these results from those that a user would not expect them to replace."""
        record = vars(self) | {"study": os.path.abspath(self.study)}
        unsaid = ["structure", *(name for name in ("adjusted", "variations") if not record[name])]
        return {name: value for name, value in record.items() if name not in unsaid}


@dataclass(eq=False)
class Section:
    """What was asked of one study."""

    structure: Structure
    study: Study
    analysis: Analysis | None = None
    classification: Classification | None = None
    reliability: Reliability | None = None

    @property
    def answers(self) -> dict[str, Answer]:
        """The answers that it has, by their kinds."""
        answers = self.analysis, self.classification, self.reliability
        return {kind: answer for kind, answer in zip(KINDS, answers) if answer}

    @property
    def pairs(self) -> Pairs | None:
        """The sample of the first answer that is about asymmetry, if any is."""
        samples = (answer.sample for answer in self.answers.values())
        return next((sample for sample in samples if isinstance(sample, Pairs)), None)

    @property
    def asked(self) -> Asked:
        analysis = self.analysis
        return Asked(
            structure=self.structure,
            study=self.study.folder,
            formula=analysis.model.formula if analysis else None,
            term=what_is_tested(analysis.model.formula, analysis.options.test)
            if analysis
            else None,
            classified=self.classification.column if self.classification else None,
            adjusted=self.classification.options.adjust if self.classification else None,
            reliability=bool(self.reliability),
            tables=[answer.options.table for answer in self.answers.values()],
            variations=variations_of(answer.options for answer in self.answers.values()),
        )


def sections(answers: Iterable[Answer | Mapping[str, Answer]]) -> list[Section]:
    """The answers, in a section for each structure."""
    by_structure: dict[Structure, Section] = {}
    for given in answers:
        for answer in given.values() if isinstance(given, Mapping) else [given]:
            study = answer.sample.study
            structure = study.structure
            section = by_structure.setdefault(structure, Section(structure, study))
            kind = type(answer).__name__.lower()
            if getattr(section, kind) or section.study.folder != study.folder:
                raise InputError("a folder takes the results of one study, and one of each kind")
            setattr(section, kind, answer)
    if not by_structure:
        raise InputError("there is nothing to save")
    return list(by_structure.values())
