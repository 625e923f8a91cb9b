"""Users' names in a figure, whose letters the usual font may lack."""

from __future__ import annotations

from functools import cache
from itertools import groupby

from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.text import Text

USUAL = "DejaVu Sans"  # comes with matplotlib


def make_legible(figure: Figure) -> str:
    """Give each text the installed fonts that it needs, and return any key for its caption.

    Letters that no font has would be empty boxes, so they are drawn as a number in brackets.
    """
    key: dict[str, str] = {}

    def drawable(text: str) -> str:
        runs = ("".join(run) for _, run in groupby(text, lambda letter: bool(_family(letter))))
        return "".join(
            run if _family(run[0]) else key.setdefault(run, f"[{len(key) + 1}]") for run in runs
        )

    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if axis.get_major_formatter().__class__.__name__ in ("FuncFormatter", "FixedFormatter"):
            axis.set_ticklabels([drawable(label.get_text()) for label in axis.get_ticklabels()])
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            text.set_text(drawable(text.get_text()))
            others = sorted(set(map(_family, text.get_text())) - {USUAL})
            if others:  # which may have no bold
                text.set(fontfamily=[USUAL, *others], fontweight="normal")
    meanings = ", ".join(f"{number} is {letters}" for letters, number in key.items())
    return f" No installed font could draw some names: {meanings}." if key else ""


@cache
def _family(letter: str) -> str:
    """That of a font which has this letter; empty if none has."""
    if letter.isascii():
        return USUAL
    # A PDF can hold a TrueType font whole, and the last resort draws only boxes.
    fonts = sorted(
        fontManager.ttflist, key=lambda font: (font.name != USUAL, not font.fname.endswith(".ttf"))
    )
    plain = (font for font in fonts if font.style == "normal" and "Last Resort" not in font.name)
    return next(
        (font.name for font in plain if get_font(font.fname).get_char_index(ord(letter))), ""
    )
