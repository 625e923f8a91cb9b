"""Telling the user what went wrong."""

from __future__ import annotations

import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from skeletal_learning.errors import USER_ERRORS

from ..summary import error_words


def sentence(text: str) -> str:
    """An engine's message, with a capital and a full stop."""
    return text[:1].upper() + text[1:].rstrip(".") + "." * (not text.endswith(":"))


def may_overwrite(loss: str) -> bool:
    """Ask the user whether to go on at this cost."""
    question = f"{sentence(loss)} {_('Replace what is there?')}"
    return bool(slicer.util.confirmOkCancelDisplay(question, textFormat=qt.Qt.PlainText))


@contextmanager
def working() -> Iterator[None]:
    """A block under the wait cursor.

    Bad input gets a plain message; anything else gets Slicer's, with its traceback.
    """
    with slicer.util.tryWithErrorDisplay(_("SkeletalLearning met an unexpected error.")):
        try:
            with slicer.util.WaitCursor():
                yield
        except USER_ERRORS as error:
            slicer.util.errorDisplay(sentence(error_words(error)), textFormat=qt.Qt.PlainText)


def offer_items(chooser: Any, items: list[str]) -> None:
    """Replace a combo box's or a list's items, without its signals."""
    chooser.blockSignals(True)
    chooser.clear()
    chooser.addItems(items)
    chooser.blockSignals(False)


def open_page(path: Path) -> None:
    """Show a page in the user's browser."""
    webbrowser.open(path.absolute().as_uri())


def centre_views(node: Any) -> None:
    """Bring a node into the 3D and slice views, if there are any."""
    bounds = [0.0] * 6
    node.GetRASBounds(bounds)
    centre = [(low + high) / 2 for low, high in zip(bounds[::2], bounds[1::2])]
    slicer.vtkMRMLSliceNode.JumpAllSlices(
        slicer.mrmlScene, *centre, slicer.vtkMRMLSliceNode.CenteredJumpSlice
    )
    if slicer.app.layoutManager():
        slicer.util.resetThreeDViews()
