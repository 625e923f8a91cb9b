"""The seam: all that a study, its statistics and its reports ask of a kind of shape.

A shape is passed as its corresponding points, in the order of the template's.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ...findings import Finding
from ...geometry.arrays import (
    Affine,
    Array,
    Edges,
    Indices,
    Matrix3,
    Points,
    Scalars,
    Vector,
    Vectors,
)
from ...geometry.drawing import Camera
from ...geometry.mesh import Mesh
from ...io.storage import array_digest, digest
from ...roster.cases import Case
from ...stats.blocks import Cases
from ...stats.fields import Field
from ...surface.loading import Accepted
from ...surface.model import Surface
from ...version import __version__
from .anatomy import Anatomy
from .fit import Fit, Shape
from .template import Orientation, OrientedCase, Template

Rows = Iterator[list[Any]]
Stored = tuple[dict[str, Any], dict[str, Array]]  # an archive's header and its arrays


class FileSet(NamedTuple):
    """The files of one shape, with {} for its name, and the function that writes them."""

    patterns: tuple[str, ...]
    write: Callable[[Any, list[Path]], None]

    def names(self, name: str) -> list[str]:
        """Those of the shape with this name."""
        return [pattern.format(name) for pattern in self.patterns]


class Features(Protocol):
    """Shapes as Euclidean vectors in mm, for modes and for classification."""

    def encode(self, shapes: Array) -> Array:
        """From points (cases, points, 3) to features (cases, features)."""

    def decode(self, features: Scalars) -> Points:
        """The points of one vector."""


class MatchStore(Protocol):
    """Where a fitter keeps what it found of each draft against a template, between runs."""

    def get_matches(self, key: str) -> dict[str, Array]:
        """What was kept under this key, by the drafts' keys."""

    def put_matches(self, key: str, matches: Mapping[str, Array]) -> None:
        """Keep the matches of these drafts."""


class DraftedCase(Protocol):
    """A case with its draft, which is kept under `key`."""

    case: Case
    key: str

    @property
    def points(self) -> Array:
        """The draft."""

    def surface(self) -> Surface:
        """Its input, which may have to be read again."""


def kept_matches(
    store: MatchStore,
    template: Template,
    keys: Sequence[str],
    find: Callable[[Sequence[int]], Iterable[Array]],
) -> list[Array]:
    """The matches of the drafts with these keys. `find` is asked for those that are new."""
    pose = [] if template.from_scanner is None else [template.from_scanner]
    of_template = digest([__version__, array_digest(template.points, *pose)])
    matches = store.get_matches(of_template)
    if matches.keys() != set(keys):
        new = [index for index, key in enumerate(keys) if key not in matches]
        matches.update(zip((keys[index] for index in new), find(new)))
        store.put_matches(of_template, {key: matches[key] for key in keys})
    return [matches[key] for key in keys]


class Fitter(Protocol):
    """Makes the fits. It is sent to the workers, so it holds only settings.

    Attributes:
        draft_key: The settings and the weights' digest, which decide a draft.
        fit_key: The further settings that decide a fit.
        weights: The digest of the weights.
        accepted: The forms of surface that it takes.
    """

    draft_key: object
    fit_key: object
    weights: str
    accepted: Accepted

    def drafting(self) -> Callable[[Surface], Array]:
        """The function that makes a surface's draft: an array that is enough to find its pose."""

    def read_template(self, path: Path) -> Template:
        """Read a shape that the user gives as the template."""

    def oriented(
        self, drafts: Sequence[DraftedCase], template: Template | None, store: MatchStore
    ) -> tuple[Template, list[Orientation], list[Finding]]:
        """The template, which is found if none is given, and how each case lies on it."""

    def finished(self, cases: Sequence[OrientedCase], template: Template) -> list[Fit]:
        """The fits of one case, or of a subject's visits, in correspondence with the template."""


class Representation(Protocol):
    """One kind of corresponding shapes.

    Attributes:
        name: As study.json has it.
        point_names: The places at which tables give thickness.
        is_closed: Whether its shapes enclose a volume, and so have a thickness.
        has_profiles: Whether its fits have them, along a spine of their own.
        measure_names: The whole-shape measures that every fit has.
        quality_names: The figures of a fit's quality that measures.csv has.
        native_files: Those of a case on its input.
        aligned_files: Those of a case in the mean's space.
        mean_files: Those of the mean.
        mode_files: Those of one end of a mode.
        list_names: The lists of cases that it can write for other programs.
        thickness_methods: The sentence that says what thickness is.
        visit_methods: What a subject's visits share, to follow the word "shared".
        spine_methods: Where its profiles are measured.
        feature_methods: What its features are.
        view_names: The two sides and the two edges, if no anatomical direction is known.
        plural: What its shapes are called in a sentence.
    """

    name: str
    point_names: Sequence[str]
    is_closed: bool
    has_profiles: bool
    measure_names: Sequence[str]
    quality_names: Sequence[str]
    native_files: FileSet
    aligned_files: FileSet
    mean_files: FileSet
    mode_files: FileSet
    list_names: Sequence[str]
    thickness_methods: str
    visit_methods: str
    spine_methods: str
    feature_methods: str
    view_names: Sequence[str]
    plural: str

    def fitter(self, is_remote: bool) -> Fitter:
        """Raises `InputError` if the weights or, unless the workers are remote, the device fail."""

    def fitting_methods(self, software: str) -> str:
        """The sentences that say how this software fitted the shapes."""

    def title(self, measure: str) -> str:
        """A measure's name for people."""

    def shape(self, points: Points) -> Shape:
        """The shape that has these points, with its `boundary`."""

    def mean_shape(self, mean: Points, cases: Iterable[tuple[Fit, Affine]]) -> Shape:
        """The same for the mean of these fits, each with its matrix from native LPS."""

    def native(self, fit: Fit) -> Shape:
        """A fit's shape on its input."""

    def rigid_points(self, fit: Fit) -> Points:
        """Those that a visit shares with its subject's others, in the space of the fit's points."""

    def axes(self, points: Points) -> Matrix3:
        """Columns along the shape's length, its width and its thickness."""

    def spine(self, points: Points) -> tuple[Points, Vectors]:
        """Corresponding places along the shape's length, and the unit tangent at each."""

    def stored(self, fit: Fit) -> Stored:
        """A fit's stored form."""

    def restored(self, header: dict[str, Any], arrays: dict[str, Array]) -> Fit:
        """The inverse of `stored`."""

    def features(self, shapes: Cases) -> Features:
        """Those about the mean of these aligned shapes."""

    def displacement(self, shapes: Iterable[Points], count: int, mean: Points) -> Field:
        """Each shape's offset from the mean's boundary vertices, along their normals."""

    def boundary_thickness(self, thickness: Array) -> Field:
        """Thickness at the boundary's vertices, from that (cases, places) at the named places."""

    def thickness_mesh(self, mean: Points) -> Mesh:
        """The mesh whose vertices are the named places."""

    def opposites(self) -> Edges:
        """The pairs of boundary vertices that one thickness lies between."""

    def nearest_place(self, mean: Points, position: Vector) -> int:
        """The named place that a position on the boundary belongs to."""

    def inner_surface(self, mean: Points) -> tuple[Mesh, Indices] | None:
        """Any surface inside the mean to show thickness on, and the boundary vertex over each."""

    def picture(self, mean: Any, camera: Camera) -> Array:
        """An image of the `mean_shape`, coloured from its least thickness to its greatest."""

    def key_lines(self, mean: Points) -> Array:
        """The lines (lines, points, 3) that the report's key draws and numbers."""

    def in_words(self, mean: Points, anatomy: Anatomy) -> str:
        """Which way the shape and its numbering run, in these anatomical directions."""

    def lists(self, folder: Path, cases: Sequence[Case]) -> tuple[dict[str, Rows], list[str]]:
        """Each list that these cases make, by its name, and why any other is not written."""
