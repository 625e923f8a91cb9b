"""The answers that are saved together, structure by structure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ....errors import InputError
from ...model import Study
from ..formula import what_is_tested
from ..results import Analysis, Answer, Classification, Reliability
from .asked import Asked


@dataclass(eq=False)
class Section:
    """What was asked of one study. `structure` is empty if the study stands alone."""

    structure: str
    study: Study
    analysis: Analysis | None = None
    classification: Classification | None = None
    reliability: Reliability | None = None

    @property
    def answers(self) -> dict[str, Answer]:
        """Those that it has, by their kinds."""
        kinds = {
            "model": self.analysis,
            "classification": self.classification,
            "reliability": self.reliability,
        }
        return {kind: answer for kind, answer in kinds.items() if answer}

    @property
    def asked(self) -> Asked:
        """The questions that these answer."""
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
        )


def sections(answers: Iterable[Answer | Mapping[str, Answer]]) -> list[Section]:
    """One for each structure."""
    found: dict[str, Section] = {}
    for given in answers:
        for answer in given.values() if isinstance(given, Mapping) else [given]:
            study = answer.sample.study
            structure = study.structure
            section = found.setdefault(structure, Section(structure, study))
            kind = type(answer).__name__.lower()
            if getattr(section, kind) or section.study.folder != study.folder:
                raise InputError("a folder takes the results of one study, and one of each kind")
            setattr(section, kind, answer)
    if not found:
        raise InputError("there is nothing to save")
    return list(found.values())
