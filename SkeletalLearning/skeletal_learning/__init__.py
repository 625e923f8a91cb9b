"""Skeletal and implicit models of anatomical shapes.

>>> import skeletal_learning as sl
>>> srep = sl.fit_srep(sl.sample_shape(), space="LPS")
>>> srep.quality.verdict, srep.thickness.shape
('good', (24, 3))

Names are imported on first use, so importing the package loads neither torch nor vtk.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .version import __version__

if TYPE_CHECKING:
    from .analysis.formula import formula_of, formula_terms
    from .analysis.questions import analyse, classify, reliability
    from .analysis.results import Analysis, Classification, Reliability
    from .carrying.carry import carry
    from .carrying.folder import save_carried
    from .carrying.model import Carried
    from .cohort import fit_cohort, read_roster
    from .comparison import Comparison, compare
    from .errors import InputError
    from .loading import load
    from .local_thickness.measuring import thickness
    from .local_thickness.model import ThicknessMap
    from .norms.assessing import assess
    from .norms.file import save_norms
    from .norms.making import make_norms
    from .norms.model import Norms
    from .norms.recalibrating import recalibrate
    from .norms.results import Assessment
    from .points.fitting import fit_skeletal_points
    from .points.model import SkeletalPoints
    from .rbf.fitting import fit_rbf, fit_rbf_to_classes
    from .rbf.model import RbfShape
    from .rbf.recipe import Recipe
    from .report.assessment.folder import save_assessment
    from .report.statistics.folder import save_statistics
    from .roster.cases import Case
    from .roster.decisions import Decisions
    from .roster.gathering import Roster
    from .sample import sample_shape
    from .srep.fitting import fit_srep
    from .srep.model import SRep
    from .srep.quality import Quality
    from .stats.inference import Effects
    from .study.finished.model import CaseResult, Studies, Study
    from .study.surfaces.model import FittedSurface
    from .training.finetuning import finetune


_HOMES = {
    "Analysis": "analysis.results",
    "Assessment": "norms.results",
    "Carried": "carrying.model",
    "Case": "roster.cases",
    "CaseResult": "study.finished.model",
    "Classification": "analysis.results",
    "Comparison": "comparison",
    "Decisions": "roster.decisions",
    "Effects": "stats.inference",
    "FittedSurface": "study.surfaces.model",
    "InputError": "errors",
    "Norms": "norms.model",
    "Quality": "srep.quality",
    "RbfShape": "rbf.model",
    "Recipe": "rbf.recipe",
    "Reliability": "analysis.results",
    "Roster": "roster.gathering",
    "SRep": "srep.model",
    "SkeletalPoints": "points.model",
    "Studies": "study.finished.model",
    "Study": "study.finished.model",
    "ThicknessMap": "local_thickness.model",
    "analyse": "analysis.questions",
    "assess": "norms.assessing",
    "carry": "carrying.carry",
    "classify": "analysis.questions",
    "compare": "comparison",
    "finetune": "training.finetuning",
    "fit_cohort": "cohort",
    "fit_rbf": "rbf.fitting",
    "fit_rbf_to_classes": "rbf.fitting",
    "fit_skeletal_points": "points.fitting",
    "fit_srep": "srep.fitting",
    "formula_of": "analysis.formula",
    "formula_terms": "analysis.formula",
    "load": "loading",
    "make_norms": "norms.making",
    "read_roster": "cohort",
    "recalibrate": "norms.recalibrating",
    "reliability": "analysis.questions",
    "sample_shape": "sample",
    "save_assessment": "report.assessment.folder",
    "save_carried": "carrying.folder",
    "save_norms": "norms.file",
    "save_statistics": "report.statistics.folder",
    "thickness": "local_thickness.measuring",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
