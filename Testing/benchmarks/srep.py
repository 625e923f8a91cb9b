"""The accuracy and repeatability of s-reps on real anatomy, and their speed beside SlicerSALT's."""

import json
import tempfile
from pathlib import Path

import numpy as np
from common import arguments, table, timed

import skeletal_learning as sl
from shapes import gap, motion, polydata, voxelised, write_nifti
from skeletal_learning.srep.assessment import assessed
from skeletal_learning.surface.loading import load_surface
from skeletal_learning.surface.model import PosedSurface

data = arguments(__doc__).data
GROUPS = {
    name: sorted((data / name).glob("*.vtk")) for name in ("hippocampus-meshes", "slab-meshes")
}


def accuracy():
    for name, paths in GROUPS.items():
        for refine in (True, False):
            fits = [sl.fit_srep(path, refine=refine).quality for path in paths]
            yield (
                f"{len(paths)} {name}" + ("" if refine else ", network alone"),
                np.mean([each.mean_distance_mm for each in fits]),
                max(each.max_distance_mm for each in fits),
                np.mean([each.spoke_angle_deg for each in fits]),
                sum(each.crossed_cells for each in fits),
                sum(each.sheet_points_outside for each in fits),
            )


def beside_slicersalt():
    seconds = json.loads((data / "salt-fits" / "seconds.json").read_text())
    for path in sorted((data / "salt-fits").glob("*.srep.json")):
        name = path.name.split(".")[0]
        posed = PosedSurface.of(load_surface(next(data.glob(f"*/{name}.vtk"))))
        theirs = assessed(sl.load(path), posed).quality
        ours, _, cpu = timed(lambda: sl.fit_srep(polydata(posed.surface.mesh)).quality, 5)
        speed = (
            (seconds[name], cpu, f"{seconds[name] / cpu:,.0f}")
            if name in seconds
            else ("", cpu, "")
        )
        yield (
            name,
            theirs.mean_distance_mm,
            ours.mean_distance_mm,
            theirs.spoke_angle_deg,
            ours.spoke_angle_deg,
            *speed,
        )


def on_two_voxel_grids(folder):
    for name, paths in GROUPS.items():
        gaps = []
        for path in paths:
            mesh = load_surface(path).mesh
            a, b = (
                sl.fit_srep(write_nifti(folder / "a.nii", *voxelised(mesh, motion(seed)[:3, :3])))
                for seed in (1, 2)
            )
            turn = b.misfits_to(a).argmin()
            gaps.append(
                (
                    gap(a.control_points, b.turned(turn).control_points),
                    np.abs(a.thickness - b.turned(turn).thickness).mean(),
                    turn > 0,
                )
            )
        yield name, *np.mean(gaps, axis=0)[:2], int(np.sum(gaps, axis=0)[2])


table(
    ["Shapes", "Boundary error, mm", "Worst, mm", "Spoke angle", "Crossed cells", "Points outside"],
    accuracy(),
)
table(
    ["Mesh", "SlicerSALT, mm", "Ours, mm", "Its angle", "Ours", "Its CPU s", "Ours", "Ratio"],
    beside_slicersalt(),
)
with tempfile.TemporaryDirectory() as scratch:
    table(
        ["Shapes", "Grid points, mm", "Thickness, mm", "Labelled otherwise"],
        on_two_voxel_grids(Path(scratch)),
    )
