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
from .feedback import centre_views, offer_items, sentence, working
from .runner import Runner

if TYPE_CHECKING:
    from skeletal_learning import Study

    from ..study.maps import Maps
    from ..study.review import Review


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
        """Enable the button, or say why not."""
        has_formula = self.ui.formulaText.text.strip()
        self._runner.offer(self.ui.testButton, "" if has_formula else _("Choose columns first."))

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
        term = self.ui.termSelector.currentText.strip() or None
        with working():
            arguments = statistics_arguments(
                self._review, self.ui.formulaText.text, test=term, missing=self.ui.missingText.text
            )
            self._runner.start(arguments, lambda outcome: self._read_maps(Path(outcome["folder"])))

    def _read_maps(self, folder: Path | None) -> None:
        ui = self.ui
        self._folder = folder
        self._maps = None
        ui.mapFrame.visible = False
        if folder:
            self._maps = self.logic.open_statistics(folder, ui.structureSelector.currentText)
            ui.findingLabel.text = sentence(self._maps.summary)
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
