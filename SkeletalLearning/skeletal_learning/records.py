"""Dataclasses from their stored form, which is their fields by name."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

Kind = TypeVar("Kind")


def from_fields(kind: type[Kind], record: Mapping[str, Any], **converted: Any) -> Kind:
    """The object with these fields. Keys that this release does not know are ignored."""
    names = {member.name for member in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in {**record, **converted}.items() if name in names})
