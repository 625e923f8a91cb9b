"""Reviewing a study: the table of cases, stepping through it, and deciding."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import qt
from slicer.i18n import tr as _

from skeletal_learning.findings import VERDICTS

from .feedback import centre_views, sentence, working

if TYPE_CHECKING:
    from skeletal_learning import CaseResult

    from ..study.review import Review

VERDICT = 1  # the table's columns
DECISION = 2
ERROR = 3
UNSORTED = -1


class CasesSection:
    """The table lists the cases that pass its filter, worst first until a heading is clicked."""

    def __init__(self, ui: Any) -> None:
        self.ui = ui
        self._review: Review | None = None
        self._rows: list[CaseResult] = []
        self._current: CaseResult | None = None
        self._column = UNSORTED
        self._descending = False
        header = ui.casesTable.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicator(UNSORTED, qt.Qt.AscendingOrder)
        header.connect("sortIndicatorChanged(int,Qt::SortOrder)", self._sort)
        ui.casesTable.connect("itemSelectionChanged()", self._selected)
        ui.caseFilter.connect("textChanged(QString)", self._fill)
        ui.previousButton.connect("clicked()", partial(self._step, -1))
        ui.nextButton.connect("clicked()", partial(self._step, 1))
        ui.acceptButton.connect("clicked()", partial(self._decide, "accept"))
        ui.excludeButton.connect("clicked()", partial(self._decide, "exclude"))
        ui.reorientButton.connect("clicked()", partial(self._decide, "reorient"))
        ui.undoButton.connect("clicked()", partial(self._decide, "undo"))
        self.open(None)

    def open(self, review: Review | None) -> None:
        """List this study's cases, or none."""
        if review:
            from ..study.case_view import clear_case
            from ..study.stage import show_only

            clear_case()
            show_only({})
        self._review = review
        self._current = None
        self.ui.caseLabel.text = _("Click a case, or press Next.")
        self.ui.reviewFrame.visible = review is not None
        self._fill()

    def _cells(self, result: CaseResult) -> list[str]:
        name = result.case.title
        decision = self._review.decision(result) if self._review else ""
        error = f"{result.figures['mean_distance_mm']:.3f}" if result.fit else ""
        reason = result.why_left_out if result.case.exclude else result.reason
        return [name, result.verdict, decision, error, reason]

    def _sort_key(self, result: CaseResult) -> Any:
        if self._column == VERDICT:
            return VERDICTS.index(result.verdict)
        if self._column == ERROR:
            return result.figures.get("mean_distance_mm", math.inf)
        return self._cells(result)[self._column].casefold()

    def _sort(self, column: int, order: int) -> None:
        self._column = column
        self._descending = order != qt.Qt.AscendingOrder
        self._fill()

    def _passes(self, result: CaseResult) -> bool:
        text = " ".join([*self._cells(result), result.case.group]).casefold()
        return all(word in text for word in self.ui.caseFilter.text.casefold().split())

    def _fill(self, text: str = "") -> None:
        self._rows = list(filter(self._passes, self._review.cases if self._review else ()))
        if self._column != UNSORTED:
            self._rows.sort(key=self._sort_key, reverse=self._descending)
        table = self.ui.casesTable
        table.blockSignals(True)
        table.rowCount = 0
        table.rowCount = len(self._rows)
        for row, result in enumerate(self._rows):
            for column, cell in enumerate(self._cells(result)):
                table.setItem(row, column, qt.QTableWidgetItem(cell))
        if self._row >= 0:
            table.selectRow(self._row)
        table.blockSignals(False)
        table.resizeColumnsToContents()
        self._refresh()

    @property
    def _row(self) -> int:
        """The shown case's, or -1."""
        return self._rows.index(self._current) if self._current in self._rows else -1

    def _refresh(self) -> None:
        ui = self.ui
        ui.previousButton.enabled = self._row > 0
        ui.nextButton.enabled = self._row + 1 < len(self._rows)
        current = self._current if self._row >= 0 else None
        ui.excludeButton.enabled = current is not None
        ui.acceptButton.enabled = ui.reorientButton.enabled = bool(current and current.finished)
        ui.undoButton.enabled = bool(current and self._review and self._review.decision(current))
        if self._review:
            from ..study.commands import pending_words

            pending = pending_words(self._review)
            ui.pendingLabel.text = sentence(pending) if pending else ""
            ui.pendingLabel.visible = bool(pending)

    def _step(self, rows: int) -> None:
        self.ui.casesTable.selectRow(self._row + rows)

    def _selected(self) -> None:
        row = self.ui.casesTable.currentRow()
        if self._review is None or not 0 <= row < len(self._rows):
            return
        self._current = self._rows[row]
        with working():
            record = self._review.show(self._current)
            self.ui.caseLabel.text = f"{record.name}: {record.take('srepWords')}"
            shown = record.get("boundary") or record.node.GetNodeReference("Input")
            if shown:
                centre_views(shown)
        self._refresh()

    def _decide(self, action: str) -> None:
        """Accepting and excluding go on to the next case."""
        from skeletal_learning import Decisions

        review = self._review
        if review is None or self._current is None:
            return
        way = [Decisions.WAYS[self.ui.waySelector.currentIndex]] if action == "reorient" else []
        decide: Callable[..., None] = getattr(review, action)
        with working():
            decide(self._current, *way)
            cell = qt.QTableWidgetItem(review.decision(self._current))
            self.ui.casesTable.setItem(self._row, DECISION, cell)
            self.ui.casesTable.resizeColumnToContents(DECISION)
            if action in ("accept", "exclude") and self.ui.nextButton.enabled:
                self._step(1)
        self._refresh()
