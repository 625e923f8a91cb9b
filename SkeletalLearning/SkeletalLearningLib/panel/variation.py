"""An open study's group means, modes and plots."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from slicer.i18n import tr as _

from ..logic import SkeletalLearningLogic
from .feedback import centre_views, offer_items, working

if TYPE_CHECKING:
    from skeletal_learning import Study


class VariationSection:
    """The slider moves the chosen mode. Each mode keeps its own position."""

    def __init__(self, ui: Any, logic: SkeletalLearningLogic) -> None:
        self.ui = ui
        self.logic = logic
        self._study: Any = None
        self._deviations: dict[int, float] = {}
        self._is_centred = False
        ui.meansButton.connect("clicked()", self._show_means)
        ui.modeSelector.connect("currentIndexChanged(int)", self._mode_chosen)
        ui.modeSlider.connect("valueChanged(double)", self._move)
        ui.plotButton.connect("clicked()", self._plot)

    def open(self, study: Study | None) -> None:
        """Offer what this study has."""
        self._study = study
        self._deviations = {}
        self._is_centred = False
        if study is None:
            return
        from ..study.columns import group_columns, mode_count, quantities

        ui = self.ui
        shares = list(study.modes.explained) if mode_count(study) else []
        title = _("{mode} ({share:.0%})")
        modes = [title.format(mode=mode, share=share) for mode, share in enumerate(shares, 1)]
        offer_items(ui.modeSelector, modes)
        offer_items(ui.groupSelector, group_columns(study))
        for selector in (ui.xSelector, ui.ySelector):
            offer_items(selector, list(quantities(study)))
        ui.ySelector.currentIndex = 1
        ui.modeSlider.enabled = bool(modes)
        ui.meansButton.enabled = ui.groupSelector.count > 0
        ui.plotButton.enabled = ui.xSelector.count > 1
        self._mode_chosen(0)

    def _show_means(self) -> None:
        with working():
            models = self.logic.show_group_means(self._study, self.ui.groupSelector.currentText)
            centre_views(next(iter(models.values())))

    def _mode_chosen(self, index: int) -> None:
        self.ui.modeSlider.blockSignals(True)
        self.ui.modeSlider.value = self._deviations.get(index + 1, 0.0)
        self.ui.modeSlider.blockSignals(False)

    def _move(self, deviations: float) -> None:
        self._deviations[self.ui.modeSelector.currentIndex + 1] = deviations
        with working():
            model = self.logic.show_modes(self._study, self._deviations)
            if not self._is_centred:
                centre_views(model)
            self._is_centred = True

    def _plot(self) -> None:
        ui = self.ui
        by = ui.groupSelector.currentText or None
        with working():
            self.logic.plot(self._study, ui.xSelector.currentText, ui.ySelector.currentText, by)
