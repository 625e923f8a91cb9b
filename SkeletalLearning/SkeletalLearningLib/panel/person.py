"""Comparing the chosen object with norms."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from slicer.i18n import tr as _

from ..source import Source
from .feedback import centre_views, offer_items, open_page, sentence, working
from .runner import Runner

if TYPE_CHECKING:
    from ..person import PersonMaps


class PersonSection:
    """`source` gives the object that is chosen under Input."""

    def __init__(self, ui: Any, runner: Runner, source: Callable[[], Source]) -> None:
        self.ui = ui
        self._runner = runner
        self._source = source
        self._maps: PersonMaps | None = None
        ui.assessButton.connect("clicked()", self._assess)
        ui.pageButton.connect("clicked()", self._open_page)
        ui.zMapSelector.connect("currentIndexChanged(int)", self._show_map)
        self.show(None)

    def refresh(self) -> None:
        """Enable the button, or say why not."""
        has_norms = self.ui.normsPath.currentPath
        self._runner.offer(self.ui.assessButton, "" if has_norms else _("Choose the norms first."))

    def show(self, maps: PersonMaps | None, name: str = "") -> None:
        """Show the finding of the object with this name and its first map, or nothing."""
        ui = self.ui
        self._maps = maps
        lines = [f"{name}: {maps.summary}", *maps.warnings, _("For research only")] if maps else []
        ui.assessmentLabel.text = "\n".join(map(sentence, lines))
        offer_items(ui.zMapSelector, maps.names if maps else [])
        ui.pageButton.enabled = ui.zMapSelector.enabled = maps is not None
        if maps:
            centre_views(maps.show())

    def _assess(self) -> None:
        from ..person import PersonMaps, assessment_arguments

        ui = self.ui
        self.show(None)
        with working():
            source = self._source()
            options = {
                "person": ui.personText.text,
                "model": ui.srepWeightsPath.currentPath or None,
            }
            arguments = assessment_arguments(source, ui.normsPath.currentPath, **options)
            name = source.name
            self._runner.start(arguments, lambda done: self.show(PersonMaps(done["folder"]), name))

    def _show_map(self, index: int) -> None:
        if self._maps:
            with working():
                self._maps.show(self._maps.names[index])

    def _open_page(self) -> None:
        if self._maps:
            open_page(self._maps.page)
