"""Who is related to whom. Relatives are not independent, so a family counts as one cluster."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ..errors import InputError
from ..io.tables import heading_key, is_missing
from ..roster.cases import Case

FAMILY_HEADINGS = ("family", "familyid", "famid")


def cluster_keys(cases: Sequence[Case]) -> list[Hashable]:
    """Each case's family, from any row of its subject. A subject with none stands alone."""
    families: dict[object, str] = {}
    for case in cases:
        family = _family(case)
        if family and families.setdefault(case.person, family) != family:
            both = f"{families[case.person]!r} and {family!r}"
            raise InputError(f"{case.person} is in two families, {both}")
    return [
        ("family", families[case.person]) if case.person in families else case.person
        for case in cases
    ]


def _family(case: Case) -> str:
    cells = (cell for name, cell in case.covariates.items() if heading_key(name) in FAMILY_HEADINGS)
    return next((cell for cell in cells if not is_missing(cell)), "")
