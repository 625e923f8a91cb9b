"""Redraw the manual's labelled s-rep and the demos' findings: `python Testing/figures.py`."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import skeletal_learning as sl
from skeletal_learning.cli.main import main
from skeletal_learning.geometry.drawing import GREY, Camera, Raster
from skeletal_learning.study.sreps.template import grid_axes

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
UP, DOWN, CREST, SHEET = "#0072B2", "#CC79A7", "#D55E00", "#009E73"
ARROW = {"arrowstyle": "-", "color": "0.3", "linewidth": 0.7}


def label(axes, text, point, offset, colour="0.15"):
    axes.annotate(
        text, point, offset, textcoords="offset points", ha="center", color=colour, arrowprops=ARROW
    )


def spokes(axes, bases, tips, colour):
    ends = np.stack([bases, tips]).reshape(2, -1, 2)
    axes.plot(ends[..., 0], ends[..., 1], color=colour, linewidth=1.2)


def from_above(axes, srep, rotation):
    camera = Camera.framing(srep.boundary.vertices, rotation, (1000, 460), fill=0.85)
    axes.imshow(Raster(camera, srep.boundary).painted(GREY + 25, 0.3)[::-1].astype(np.uint8))
    sheet, crest = camera.place(srep.sheet), camera.place(srep.crest_tips)
    axes.plot(sheet[..., 0].T, sheet[..., 1].T, ".-", color=SHEET, linewidth=0.8)
    axes.plot(*sheet[:13, 0].T, color="black")
    spokes(axes, sheet[:, -1], crest, CREST)
    label(axes, "spine (step 0)", sheet[8, 0], (25, -55))
    label(axes, "line 0", sheet[0, 1], (-5, 50), SHEET)
    label(axes, "line 6", sheet[6, 1], (0, 40), SHEET)
    label(axes, "edge (step 2)", sheet[20, 2], (-10, -38), SHEET)
    label(axes, "crest spoke", crest[10], (10, 28), CREST)
    axes.set_title("The sheet, from the up side")


def across(axes, srep, rotation):
    dense = srep.interpolate(24, 24)
    bases, tips, outline = (
        (table[[6, 18]] @ rotation.T)[..., 1:] for table in (srep.bases, srep.tips, dense.tips)
    )
    axes.fill(*np.vstack([outline[0], outline[1, ::-1]]).T, facecolor="0.94", edgecolor="0.5")
    axes.plot(bases[:, :3, 0].T, bases[:, :3, 1].T, ".-", color=SHEET)
    for columns, colour in ((slice(3), UP), (slice(3, 4), CREST), (slice(4, 7), DOWN)):
        spokes(axes, bases[:, columns], tips[:, columns], colour)
    label(axes, "up spoke", (bases + tips)[0, 1] / 2, (15, 42), UP)
    label(axes, "down spoke", (bases + tips)[0, 5] / 2, (10, -45), DOWN)
    label(axes, "boundary", outline[1, 14], (-15, 28))
    axes.set(aspect=1, title="Across lines 6 and 18")
    axes.margins(0.05, 0.6)


srep = sl.fit_srep(sl.sample_shape())
figure = Figure((10, 3.2), layout="constrained")
for draw, axes in zip((from_above, across), figure.subplots(1, 2, width_ratios=[2, 1])):
    draw(axes, srep, grid_axes(srep.grid, srep.control_points).T)
    axes.set_axis_off()
figure.savefig(IMAGES / "parts.png", dpi=120)
with tempfile.TemporaryDirectory() as folder:
    main(["demo", "--study", "-o", folder])
    shutil.copy(Path(folder, "finding/figures/effects.png"), IMAGES / "finding.png")
    main(["demo", "--bones", "-o", f"{folder}/bones"])
    main(["cohort", f"{folder}/bones/participants.csv", "-o", f"{folder}/bone-study"])
    main(["stats", f"{folder}/bone-study", "--formula", "group + age", "-o", f"{folder}/bone"])
    shutil.copy(Path(folder, "bone/figures/effects.png"), IMAGES / "bone.png")
