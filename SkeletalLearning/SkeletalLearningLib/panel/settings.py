"""Keeping the panel's settings in the module's parameter node, which is saved with the scene."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

# A widget's kind is the end of its name: its value's property, and the signal that says it changed.
KINDS = {
    "CheckBox": ("checked", "toggled(bool)"),
    "SpinBox": ("value", "valueChanged(int)"),
    "Choice": ("currentIndex", "currentIndexChanged(int)"),
    "Text": ("text", "textChanged(QString)"),
    "Path": ("currentPath", "editTextChanged(QString)"),
}


class Settings:
    """Binds every widget of those kinds. The defaults are what the Designer file says."""

    def __init__(self, ui: Any, changed: Callable[[], None]) -> None:
        self.node: Any = None
        self._changed = changed
        self._loading = False
        self._bound = {}
        for name, widget in vars(ui).items():
            for kind, (attribute, signal) in KINDS.items():
                if name.endswith(kind):
                    self._bound[name] = widget, attribute, getattr(widget, attribute)
                    # A path's own signal is silent for text that is empty, or fails its filter.
                    sender = widget.comboBox() if kind == "Path" else widget
                    sender.connect(signal, partial(self._edited, name))

    def load(self, node: Any) -> None:
        """Show this node's settings, and keep changes in it from now on."""
        self.node = node
        self._loading = True
        try:
            for name, (widget, attribute, default) in self._bound.items():
                stored = node.GetParameter(name) if node else ""
                setattr(widget, attribute, json.loads(unquote(stored)) if stored else default)
        finally:
            self._loading = False

    def _edited(self, name: str, value: Any = None) -> None:
        if self.node is not None and not self._loading:
            widget, attribute, _ = self._bound[name]
            self.node.SetParameter(name, quote(json.dumps(getattr(widget, attribute))))
            self._changed()
