"""Testing an open study, and showing the map."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import qt
import slicer
from slicer.i18n import tr as _

from skeletal_learning import InputError, formula_of, formula_terms

from ..logic import SkeletalLearningLogic
from .feedback import centre_views, offer_items, open_page, sentence, working
from .runner import Runner

if TYPE_CHECKING:
    from skeletal_learning import Study

    from ..study.maps import Maps
    from ..study.review import Review

CORRECTIONS = ("max", "tfce")


class StatisticsSection:
    """`on_study` hears which structure's study is chosen."""

    def __init__(
        self,
        ui: Any,
        logic: SkeletalLearningLogic,
        runner: Runner,
        on_study: Callable[[Study | None], None],
    ) -> None:
        self.ui = ui
        self.logic = logic
        self._runner = runner
        self._on_study = on_study
        self._review: Review | None = None
        self._folder: Path | None = None
        self._maps: Maps | None = None
        ui.structureSelector.connect("currentIndexChanged(int)", self._structure_chosen)
        ui.columnsList.connect("itemSelectionChanged()", self._columns_chosen)
        ui.formulaText.connect("textChanged(QString)", self._offer_terms)
        ui.testButton.connect("clicked()", self._run)
        ui.mapSelector.connect("currentIndexChanged(int)", self._show_map)
        ui.alphaBox.connect("valueChanged(double)", self._show_map)
        ui.mapButton.connect("clicked()", self._centre_on_map)
        ui.reportButton.connect("clicked()", self._open_report)
        ui.classifySelector.connect("currentIndexChanged(int)", lambda index: self.refresh())
        ui.normsButton.connect("clicked()", self._make_norms)
        self.open(None)

    def open(self, review: Review | None, statistics: Path | None = None) -> None:
        """Offer this study's columns, and show the statistics in that folder."""
        ui = self.ui
        self._review = review
        self._folder = statistics
        ui.noStudyLabel.visible = review is None
        ui.statisticsFrame.visible = review is not None
        structures = list(filter(None, review.studies)) if review else []
        offer_items(ui.structureSelector, structures)
        ui.structureSelector.visible = ui.structureTitle.visible = len(structures) > 1
        self._show_structure()

    def refresh(self) -> None:
        """Enable each button, or say why not."""
        ui = self.ui
        is_asked = ui.formulaText.text.strip() or ui.asymmetryCheckBox.checked or self._classified
        self._runner.offer(ui.testButton, "" if is_asked else _("Choose columns first."))
        has_controls = ui.controlsText.text.strip()
        self._runner.offer(ui.normsButton, "" if has_controls else _("Say who the controls are."))
        ui.validateSelector.enabled = bool(self._classified)

    @property
    def _classified(self) -> str | None:
        return self.ui.classifySelector.currentText or None

    def _common_options(self) -> dict[str, Any]:
        """Those that a test and norms share."""
        ui = self.ui
        return {
            "missing": ui.missingText.text,
            "where": ui.whereText.text,
            "classify": self._classified,
        }

    def _structure_chosen(self, index: int) -> None:
        with working():
            self._show_structure()

    def _show_structure(self) -> None:
        ui = self.ui
        study = (
            self._review.study(ui.structureSelector.currentText or None) if self._review else None
        )
        names = []
        if study:
            from ..study.columns import columns

            names = list(columns(study))
        offer_items(ui.columnsList, names)
        for selector in (ui.classifySelector, ui.validateSelector):
            offer_items(selector, ["", *names])
        self.refresh()
        self._on_study(study)
        self._read_maps(self._folder)

    def _columns_chosen(self) -> None:
        chosen = self.ui.columnsList.selectedItems()
        self.ui.formulaText.text = formula_of(item.text() for item in chosen)

    def _offer_terms(self, formula: str) -> None:
        try:
            terms = formula_terms(formula)
        except InputError:  # it is still being typed
            terms = []
        offer_items(self.ui.termSelector, terms)

    def _run(self) -> None:
        from ..study.commands import pending_words, statistics_arguments

        if self._review is None:
            return
        pending = pending_words(self._review)
        question = f"{sentence(pending)} {_('Test the study as it is?')}"
        if pending and not slicer.util.confirmOkCancelDisplay(question, textFormat=qt.Qt.PlainText):
            return
        ui = self.ui
        with working():
            arguments = statistics_arguments(
                self._review,
                ui.formulaText.text,
                test=ui.termSelector.currentText.strip() or None,
                asymmetry=ui.asymmetryCheckBox.checked,
                correction=CORRECTIONS[ui.correctionChoice.currentIndex],
                carried=ui.carriedPath.currentPath or None,
                power=ui.powerSpinBox.value / 100 or None,
                validate_by=self._classified and (ui.validateSelector.currentText or None),
                **self._common_options(),
            )
            self._runner.start(arguments, lambda outcome: self._read_maps(Path(outcome["folder"])))

    def _make_norms(self) -> None:
        from ..study.commands import norms_arguments

        if self._review is None:
            return
        ui = self.ui
        with working():
            arguments = norms_arguments(
                self._review.study(ui.structureSelector.currentText or None),
                controls=ui.controlsText.text,
                formula=ui.allowForText.text.strip() or "1",
                **self._common_options(),
            )
            self._runner.start(arguments, self._offer_norms)

    def _offer_norms(self, outcome: dict[str, Any]) -> None:
        self.ui.normsPath.currentPath = outcome["path"]

    def _open_report(self) -> None:
        if self._folder:
            open_page(self._folder / "report.html")

    def _read_maps(self, folder: Path | None) -> None:
        ui = self.ui
        self._folder = folder
        self._maps = None
        ui.mapFrame.visible = False
        if folder:
            self._maps = self.logic.open_statistics(folder, ui.structureSelector.currentText)
            ui.findingLabel.text = "\n".join(map(sentence, self._maps.lines))
            offer_items(ui.mapSelector, self._maps.names)
            ui.mapFrame.visible = True
            self._centre_on_map()

    def _show_map(self, value: float = 0) -> Any:
        if self._maps:
            with working():
                return self._maps.show(self.ui.mapSelector.currentText, self.ui.alphaBox.value)
        return None

    def _centre_on_map(self) -> None:
        model = self._show_map()
        if model:
            centre_views(model)
