"""HTML pages that need no network, and that run no script but their own."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import jinja2

from ..errors import counted

TEMPLATES = Path(__file__).with_name("templates")


def page(name: str, **content: Any) -> str:
    """A template filled in. All text is escaped."""
    return "".join(page_pieces(name, **content))


def page_pieces(name: str, **content: Any) -> Iterator[str]:
    """A template filled in, a piece at a time."""
    return _environment().get_template(name).generate(content)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = (TEMPLATES / "tables.js").read_text(encoding="utf-8")
    environment.globals.update(script=script, script_hash=_base64(sha256(script.encode()).digest()))
    environment.filters.update(
        base64=_base64, digits=digits, p_value=p_value, counted=counted, sentence=sentence
    )
    return environment


def _base64(content: bytes) -> str:
    return b64encode(content).decode()


def digits(value: float | None) -> str:
    """Three significant digits, and never an exponent for a large number."""
    if value is None or value != value:
        return ""
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:#.3g}"


def p_value(value: float) -> str:
    """Two significant digits."""
    return f"{value:.2g}" if value >= 1e-4 else f"{value:.1e}"


def sentence(text: str) -> str:
    """A message as a sentence."""
    return f"{text[:1].upper()}{text[1:]}."
