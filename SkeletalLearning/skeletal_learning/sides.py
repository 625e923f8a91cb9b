"""The sides of the body, and the words for them."""

from typing import Literal

Side = Literal["left", "right", ""]
SIDE_WORDS: dict[str, Side] = {
    **dict.fromkeys(("left", "l", "lh"), "left"),
    **dict.fromkeys(("right", "r", "rh"), "right"),
}
