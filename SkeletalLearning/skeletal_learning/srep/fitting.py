"""From a shape to its s-rep: pose, network, refinement, labelling and assessment."""

from __future__ import annotations

from typing import Any

from ..geometry.spaces import Space
from ..io.storage import PathLike
from ..options import takes
from ..parallel.threads import one_thread
from ..surface.loading import Shape, load_surface
from ..surface.model import PosedSurface, Surface
from ..surface.selection import Selection
from .assessment import assessed
from .grid import ControlPoints, Grid
from .interpolation import resample_control_points
from .model import SRep
from .options import ReferenceOptions, SRepOptions
from .orientation import canonical_orientation
from .prediction import NETWORK_GRID, predict_control_points, srep_network
from .refinement import refine


@takes(Selection, SRepOptions, ReferenceOptions)
def fit_srep(shape: Shape, *, space: Space | None = None, **options: Any) -> SRep:
    """Fit an s-rep to a closed surface or to an object of a label map.

    Args:
        shape: A vtkPolyData, which keeps its coordinates, or a mesh's or image's path, giving LPS.
        space: "RAS" or "LPS": the space of a vtkPolyData. Without it the result cannot be saved.
        **options: Those below.

    Returns:
        The s-rep. Look at `quality.verdict`: what one sheet cannot describe comes back "failed".

    Raises:
        InputError: The shape or a setting cannot be used.
    """
    fitter = SRepFitter(SRepOptions.of(options), ReferenceOptions.of(options).reference)
    return fitter.fit(load_surface(shape, Selection.of(options), space))


class SRepFitter:
    """Loads the network and any reference once, and then fits any number of surfaces."""

    def __init__(self, options: SRepOptions, reference: SRep | PathLike | None = None) -> None:
        self.options = options
        self.grid = Grid(options.lines, options.steps)
        self.network = srep_network(options.model, options.device)
        is_stored = reference is not None and not isinstance(reference, SRep)
        self.reference: Any = SRep.load(str(reference)) if is_stored else reference

    def fit(self, surface: Surface) -> SRep:
        """The surface's s-rep, with its quality."""
        with one_thread():
            posed = PosedSurface.of(surface)
            points = posed.pose.to_world(self.control_points(posed))
            srep = assessed(SRep.of(self.grid, points, surface.space), posed)
            return srep if self.reference is None else srep.labelled_like(self.reference)

    def control_points(self, posed: PosedSurface) -> ControlPoints:
        """The fit in the canonical pose, labelled as the shape itself suggests."""
        points = predict_control_points(self.network, posed.closed_samples)
        if self.options.refine and self.grid.spoke_count > NETWORK_GRID.spoke_count:
            points = refine(NETWORK_GRID, points, posed.mesh, posed.smooth_samples)
        points = resample_control_points(points, NETWORK_GRID, self.grid)
        if self.options.refine:
            points = refine(self.grid, points, posed.mesh, posed.smooth_samples)
        symmetry = canonical_orientation(
            self.grid, points, posed.samples.points, posed.samples.weights
        )
        return points[self.grid.symmetries[symmetry]]
