"""From a shape to its s-rep: pose, network, refinement, labelling and assessment."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import InputError
from ..geometry.arrays import Array
from ..io.storage import PathLike
from ..network.srep_net import CLOUD_SIZE, GRID
from ..network.weights_file import load_network
from ..parallel.threads import one_thread
from ..surface.loading import Shape, Surface, load_surface
from ..surface.posed import PosedSurface
from ..surface.selection import Selection
from . import refinement
from .assessment import assessed
from .grid import Grid
from .interpolation import resample_control_points
from .model import SRep
from .orientation import canonical_orientation
from .prediction import predict_control_points

LARGEST_GRID = Grid(64, 6)


def fit_srep(
    shape: Shape,
    *,
    space: str | None = None,
    label: int | Sequence[int] | None = None,
    segment: str | None = None,
    threshold: float | None = None,
    part: int | None = None,
    lines: int = 24,
    steps: int = 2,
    refine: bool = True,
    reference: SRep | PathLike | None = None,
    model: PathLike | None = None,
    device: str = "auto",
) -> SRep:
    """Fit an s-rep to a closed surface or to an object of a label map.

    Args:
        shape: A vtkPolyData, which keeps its coordinates, or the path of a mesh or image, which gives LPS.
        space: "RAS" or "LPS": the space of a vtkPolyData. Without it the result cannot be saved.
        label: The label to fit, or several to join.
        segment: The name of the segment to fit, in a `.seg.nrrd` file.
        threshold: The level that bounds the object, in a probability map or level set.
        part: Which separate piece of the object to fit; 1 is the largest.
        lines: The grid's lines from spine to crest; even.
        steps: The intervals on each line.
        refine: False gives the network's prediction alone.
        reference: An s-rep, or its file, whose labelling of ends and faces to follow.
        model: A weights file to use instead of the shipped one.
        device: Where the network runs: "auto", "cpu", "cuda" or "mps".

    Returns:
        The s-rep. Look at `quality.verdict`: a shape that one sheet cannot describe comes back as "failed".

    Raises:
        InputError: The shape or a setting cannot be used.
    """
    fitter = SRepFitter(lines, steps, refine, reference, model, device)
    return fitter.fit(load_surface(shape, Selection.of(label, segment, threshold, part), space))


class SRepFitter:
    """Checks the settings of `fit_srep` once, and then fits any number of surfaces."""

    def __init__(
        self,
        lines: int = 24,
        steps: int = 2,
        refine: bool = True,
        reference: SRep | PathLike | None = None,
        model: PathLike | None = None,
        device: str = "auto",
    ) -> None:
        self.grid = Grid(lines, steps)
        if lines > LARGEST_GRID.lines or steps > LARGEST_GRID.steps:
            raise InputError(
                f"a fit has at most {LARGEST_GRID.lines} lines and {LARGEST_GRID.steps} steps; interpolate it for more"
            )
        self.refine = refine
        self.reference = (
            reference if reference is None or isinstance(reference, SRep) else SRep.load(reference)
        )
        self.network = load_network("srep", model, device)

    def fit(self, surface: Surface) -> SRep:
        """The surface's s-rep, with its quality."""
        with one_thread():
            posed = PosedSurface.of(surface)
            control_points = self.control_points(posed)
            control_points = control_points[
                self.grid.symmetries[
                    canonical_orientation(self.grid, control_points, posed.samples)
                ]
            ]
            srep = assessed(
                SRep(*self.grid.spoke_tables(posed.pose.to_world(control_points)), surface.space),
                posed,
            )
            return srep if self.reference is None else srep.labelled_like(self.reference)

    def control_points(self, posed: PosedSurface) -> Array:
        """The grid's nodes in the canonical pose, in any of their four turns."""
        control_points = resample_control_points(
            predict_control_points(self.network, posed.samples.thinned(2).cloud(CLOUD_SIZE)),
            GRID,
            self.grid,
        )
        return (
            refinement.refine(self.grid, control_points, posed.mesh, posed.samples)
            if self.refine
            else control_points
        )
