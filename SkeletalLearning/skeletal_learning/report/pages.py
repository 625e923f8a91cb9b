"""HTML pages that need no network, and that run no script but their own."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from ..errors import counted
from ..grouping import grouped

TEMPLATES = Path(__file__).with_name("templates")
FEW = 4  # cases, which are named in front of their reason


def page(name: str, **content: Any) -> str:
    """A template filled in. All text is escaped."""
    return "".join(page_pieces(name, **content))


def page_pieces(name: str, **content: Any) -> Iterator[str]:
    """A template filled in, a piece at a time. `has_viewer` adds the scripts of one."""
    scripts = _scripts(content.get("has_viewer", False))
    return _environment().get_template(name).generate(content | scripts)


@cache
def _scripts(has_viewer: bool) -> dict[str, Any]:
    """The page's own, any library, and the policy that runs only those and the cases' views."""
    names = ["tables.js", *["viewer.js"] * has_viewer]
    scripts = {"script": "".join((TEMPLATES / name).read_text(encoding="utf-8") for name in names)}
    if has_viewer:
        library = files("plotly") / "package_data" / "plotly.min.js"
        scripts["plotly"] = library.read_text(encoding="utf-8")
    digests = [f"'sha256-{_base64(sha256(text.encode()).digest())}'" for text in scripts.values()]
    sources = " ".join([*digests, *["'self' file:"] * has_viewer])
    return {**scripts, "script_sources": Markup(sources), "has_viewer": has_viewer}


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        base64=_base64,
        digits=digits,
        p_value=p_value,
        counted=counted,
        sentence=sentence,
        by_reason=by_reason,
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
    return text[:1].upper() + text[1:] + "." * (not text.endswith((".", ":", "?")))


def by_reason(cases: Iterable[tuple[str, str]]) -> list[str]:
    """From each case's ID and reason, a line for each reason that names all of its cases."""
    lines = []
    for reason, alike in grouped(cases, lambda case: case[1]).items():
        ids = ", ".join(case_id for case_id, _ in alike)
        is_few = len(alike) <= FEW
        lines.append(f"{ids}: {reason}" if is_few else f"{len(alike):,} cases: {reason} ({ids})")
    return lines
