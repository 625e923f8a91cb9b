"""Arrays as short text, for the viewer in a page."""

from __future__ import annotations

from base64 import b64encode
from typing import Any

import numpy as np

from ..geometry.arrays import Array

LEVELS = 2**16 - 1


def packed(values: Array) -> dict[str, Any]:
    """In two bytes each: a value is `low` plus `step` times its number. Indices stay exact."""
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    is_exact = values.dtype.kind in "iu"
    step = 1.0 if is_exact else (high - low) / LEVELS or 1.0
    width = 4 if is_exact and high - low > LEVELS else 2
    numbers = np.rint((values - low) / step).astype(f"<u{width}")
    return {
        "low": low,
        "step": step,
        "width": width,
        "numbers": b64encode(numbers.tobytes()).decode(),
    }
