"""Choosing among a mesh's separate parts, and saying what was dropped, filled or closed."""

from __future__ import annotations

import numpy as np

from ..errors import FormError, InputError, counted
from ..findings import Code, Finding
from ..geometry.arrays import Indices, Scalars, Vector
from ..geometry.cleaning import Parts, closed_parts
from ..geometry.mesh import Mesh
from ..geometry.neighbours import tree
from ..geometry.rays import contains
from ..geometry.spaces import Space

COMPARABLE = 0.2  # a part with this share of the largest one's volume is never dropped unasked
NOTABLE = 0.05  # a change to this share of the volume or area needs a look
SPECK = 0.001  # a part under this share of the largest one's volume is always dropped
MOST_PATCHED = 0.25
FLATTEST = 1e-5  # volume over area to the power 1.5; a sphere has 0.094
SHALLOWEST = 0.005  # the same, for a dish whose inside can be told from its outside
FLAT = "the mesh is flat: it encloses no volume"


def solid(
    mesh: Mesh,
    part: int | str | None,
    whole: bool,
    space: Space | None = None,
    unclosed: bool = False,
) -> tuple[Mesh, list[Finding]]:
    """The closed mesh of one part or, with `whole` and no `part`, of all parts and cavities.

    With `unclosed`, a mesh whose holes are more than small ones stays open.
    """
    if not len(mesh.faces):
        raise InputError("the mesh has points but no faces; a closed surface is needed")
    parts = closed_parts(mesh) if mesh.area else None
    if parts is None or not len(parts.volumes):
        raise InputError(FLAT)
    if unclosed and parts.open_share > NOTABLE:
        return _open_pieces(parts, _rank_of(parts, part, space) if isinstance(part, str) else part)
    if whole and part is None:
        mesh, count, findings = _all_parts(parts)
        patched = parts.patched[:count].max()
    else:
        index, findings = _one_part(
            parts, _rank_of(parts, part, space) if isinstance(part, str) else part
        )
        mesh = parts.part(index)
        patched = parts.patched[index]
    if patched > MOST_PATCHED:
        raise FormError(
            "the mesh is an open sheet, or much of it is missing; it must enclose a volume"
        )
    if mesh.volume <= FLATTEST * mesh.area**1.5:
        raise InputError(FLAT)
    return mesh, findings + hole_findings(patched)


def hole_findings(share: float) -> list[Finding]:
    """What to say of holes that took this share of the surface's area to close."""
    message = f"closed holes of {share:.1%} of the surface's area"
    return (
        [Finding("input.holes", "check" if share > NOTABLE else "note", message)] if share else []
    )


def _open_pieces(parts: Parts, choice: int | None) -> tuple[Mesh, list[Finding]]:
    """Every piece but the specks, or one by the rank of its area, with no hole closed.

    A piece faces away from what it would enclose. A flat one faces as it came.
    """
    areas = parts.given_areas
    if (choice or 1) > len(areas):
        raise InputError(f"there is no part {choice}: the object has {len(areas)}")
    is_speck = areas < SPECK ** (2 / 3) * areas.max()
    kept = np.arange(len(areas)) == np.argsort(-areas)[choice - 1] if choice else ~is_speck
    faces_inward = parts.inside_out & (parts.volumes > SHALLOWEST * areas**1.5)
    mesh = parts.mesh.turned_over(faces_inward[parts.part_of_face])
    message = f"dropped {counted(int((~kept).sum()), 'separate part')}"
    findings = [] if kept.all() else [Finding("input.dropped", "note", message)]
    return mesh.subset(kept[parts.part_of_face] & parts.is_given), findings


def are_side_by_side(offset: Vector) -> bool:
    """Whether the way between two centres, in LPS or RAS, is mostly from left to right."""
    return bool(abs(offset[0]) > np.linalg.norm(offset[1:]))


def _rank_of(parts: Parts, side: str, space: Space | None) -> int:
    """That of the left or the right one of two large parts."""
    if space is None:
        raise InputError("left and right need to know the shape's space", "space")
    is_a_pair = np.sum(parts.volumes >= COMPARABLE * parts.volumes[0]) == 2
    offset = parts.part(0).centre - parts.part(int(is_a_pair)).centre
    if not are_side_by_side(offset):
        message = f"the object is not two pieces side by side, so its {side} one is unknown"
        raise InputError(message, "part")
    first_is_left = (offset[0] > 0) == (space == "LPS")
    return 1 if first_is_left == (side == "left") else 2


def _removal(
    code: Code, verb: str, noun: str, shares: Scalars, asked: bool = False
) -> list[Finding]:
    if not len(shares):
        return []
    total = shares.sum()
    size = f"{total:.1%}" if total > 0.001 else "under 0.1%"
    message = f"{verb} {counted(len(shares), noun)}, {size} of the volume"
    return [Finding(code, "check" if total > NOTABLE and not asked else "note", message)]


def _one_part(parts: Parts, choice: int | None) -> tuple[int, list[Finding]]:
    """The part to fit. Parts inside it are cavities, and are filled; others are dropped."""
    count = len(parts.volumes)
    index = (choice or 1) - 1
    if index >= count:
        raise InputError(f"there is no part {choice}: the object has {count}")
    if count == 1:
        return 0, []
    some_face = np.unique(parts.part_of_face, return_index=True)[1]
    others = np.arange(count) != index
    inside = others & contains(parts.part(index), parts.mesh.corners_of(some_face).mean(0))
    shares = parts.volumes / max(parts.volumes[index], 1e-300)
    rivals = np.flatnonzero(~inside & (shares >= COMPARABLE))
    if choice is None and len(rivals) > 1:
        named = "; ".join(_described(parts, rival) for rival in rivals[:6])
        problem = f"the object has {len(rivals)} separate parts of comparable size"
        raise FormError(f"{problem} ({named}); choose one part", "part")
    apart = shares[others & ~inside]
    dropped = _removal("input.dropped", "dropped", "separate part", apart, choice is not None)
    return index, dropped + _removal("input.filled", "filled", "inner void", shares[inside])


def _described(parts: Parts, index: int) -> str:
    x, y, z = parts.part(index).centre
    return f"{index + 1}: {parts.volumes[index]:,.0f} mm3 at ({x:.0f}, {y:.0f}, {z:.0f})"


def _all_parts(parts: Parts) -> tuple[Mesh, int, list[Finding]]:
    """Every part but the specks, and their number.

    One that lies inside an odd number of others is a cavity, and faces inward.
    """
    shares = parts.volumes / max(parts.volumes[0], 1e-300)
    count = 1 + int(np.sum(shares[1:] >= SPECK))
    if len(shares) == 1:
        return parts.part(0), 1, []
    is_cavity = _depths(parts, count) % 2 == 1
    faces_wrongly = (is_cavity != parts.inside_out)[parts.part_of_face]
    mesh = parts.mesh.turned_over(faces_wrongly).subset(parts.part_of_face < count)
    return mesh, count, _removal("input.dropped", "dropped", "speck", shares[count:])


def _depths(parts: Parts, count: int) -> Indices:
    """How many others each of the first `count` parts lies inside.

    A part is tested only against those whose boxes hold its own.
    """
    probes = parts.extremes()[:count]
    lows = probes.min(1)
    highs = probes.max(1)
    centres = tree((lows + highs) / 2)
    depths = np.zeros(len(parts.volumes), dtype=int)
    for outer, (low, high) in enumerate(zip(lows, highs)):
        reach = (high - low).max() / 2
        near = np.array(centres.query_ball_point((low + high) / 2, reach, p=np.inf), dtype=int)
        boxed = near[(near > outer) & ((lows[near] >= low) & (highs[near] <= high)).all(1)]
        if len(boxed):
            inside = contains(parts.part(outer), probes[boxed].reshape(-1, 3))
            depths[boxed] += inside.reshape(-1, 6).all(1)
    return depths
