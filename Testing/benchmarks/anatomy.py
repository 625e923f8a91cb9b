"""What works on which anatomy, on the default grid and on a finer one."""

from common import arguments, table

import skeletal_learning as sl

data = arguments(__doc__).data


def rows():
    paths = [path for path in sorted((data / "anatomy").iterdir()) if path.suffix != ".json"]
    for path in [*paths, data / "slab-meshes/ventricle_left.vtk"]:
        fits = [
            sl.fit_srep(path, part=1, **grid).quality for grid in ({}, {"lines": 48, "steps": 4})
        ]
        cells = [
            f"{fit.verdict} | {fit.mean_distance_mm:.2f} | {fit.max_distance_mm:.1f}"
            for fit in fits
        ]
        yield path.name.split(".")[0], *cells


table(["Shape", "24 x 2", "Mean, mm", "Worst", "48 x 4", "Mean, mm", "Worst"], rows())
