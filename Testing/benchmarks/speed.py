"""Every feature through every interface, on small and large generated inputs that nothing was tuned or trained on."""

import subprocess
import sys
import tempfile
from pathlib import Path

import nibabel
import numpy as np
from common import arguments, table, timed

import skeletal_learning as sl
from shapes import motion, polydata, subject, voxelised, write_mesh, write_nifti
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.training.generator import FAMILIES, random_warp

args = arguments(__doc__, repeats=3)
FITS = {
    "fit": "fit_srep",
    "points": "fit_skeletal_points",
    "rbf": "fit_rbf",
    "thickness": "thickness",
}
PEAK = "; print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def organ(triangles):
    mesh = random_warp(np.random.default_rng(2027), FAMILIES["slab"]).mesh(
        round(np.sqrt(triangles / 288))
    )
    return Mesh(25 * mesh.vertices, mesh.faces)


def warm(job):
    job()
    return timed(job, args.repeats)[1]


def python(*words):
    return subprocess.run(
        [sys.executable, *map(str, words)], check=True, capture_output=True, text=True
    ).stdout


def cold(*words):
    return timed(lambda: python(*words), args.repeats)[1]


def command(*words):
    return cold("-m", "skeletal_learning", *words)


def features(scratch):
    from host.scene import Scene
    from SkeletalLearningLib import display
    from SkeletalLearningLib.logic import SkeletalLearningLogic

    scene, logic = Scene(scratch), SkeletalLearningLogic()
    for size, mesh in (("5,000", organ(5000)), ("1,000,000", organ(1e6))):
        path, data = write_mesh(scratch / "organ.vtk", mesh), polydata(mesh)
        node = scene.add_model(data, size)
        for name, call in FITS.items():
            api = warm(lambda: getattr(sl, call)(data).boundary)
            shown = getattr(logic, call)(node)
            in_slicer = (
                warm(lambda: getattr(logic, call)(node)),
                warm(lambda: display.show(shown.record, shown.result)),
            )
            yield name, size, api, command(name, path, "-o", scratch), *in_slicer
        other = scratch / "organ.boundary.vtk"
        yield (
            "compare",
            size,
            warm(lambda: sl.compare(data, other, space="LPS")),
            command("compare", path, other, "-o", scratch),
            "",
            "",
        )
    for index in range(40):
        write_nifti(
            scratch / "study" / f"{index}.nii.gz", *voxelised(subject(index), motion(index)[:3, :3])
        )
    api = timed(lambda: sl.fit_cohort(scratch / "study", scratch / "api"))[1]
    line = timed(
        lambda: python(
            "-m", "skeletal_learning", "cohort", scratch / "study", "-o", scratch / "line"
        )
    )[1]
    yield "cohort", "40 label maps", api, line, "", ""
    yield (
        "demo --study",
        "",
        "",
        timed(lambda: python("-m", "skeletal_learning", "demo", "--study", "-o", scratch / "demo"))[
            1
        ],
        "",
        "",
    )
    study = scratch / "demo/study"
    line = command("stats", study, "--formula", "group + age", "-o", scratch / "finding")
    yield "stats", "40 cases", warm(lambda: sl.analyse(study, "group + age")), line, "", ""


def files(scratch):
    for suffix in (".srep.json", ".points.vtk", ".rbf.npz"):
        path = scratch / f"organ{suffix}"
        result = sl.load(path)
        yield (
            suffix,
            1000 * warm(lambda: sl.load(path)),
            1000 * warm(lambda: result.save(path)),
            round(path.stat().st_size / 1000),
        )


def extremes(scratch):
    yield "`--help`", command("--help"), ""
    mask, matrix = voxelised(organ(5000))
    volume = np.zeros((512, 512, 1000), np.uint8, order="F")
    volume[50:450, 50:450, 50:950] = 2
    volume[200 : 200 + mask.shape[0], 200 : 200 + mask.shape[1], 500 : 500 + mask.shape[2]][
        mask
    ] = 17
    path = write_nifti(scratch / "large.nii.gz", volume, matrix)
    yield (
        "reading a 512 x 512 x 1000 label map",
        warm(lambda: np.asanyarray(nibabel.load(path).dataobj)),
        "",
    )
    yield "fitting one small label in it, warm", warm(lambda: sl.fit_srep(path, label=17)), ""
    cases = [("fit", 5e3), ("fit", 1e5), ("fit", 1e6), ("fit", 1e7), ("rbf", 5e3)]
    for name, triangles in cases:
        path = write_mesh(scratch / "large.vtk", organ(triangles))
        code = f"from skeletal_learning.cli.main import main; main([{name!r}, {str(path)!r}, '-o', {str(scratch)!r}])"
        output, seconds, _ = timed(lambda: python("-c", code + PEAK))
        yield (
            f"cold `{name}`, {triangles:,.0f} triangles",
            seconds,
            round(int(output.split()[-1]) / 1000),
        )


with tempfile.TemporaryDirectory() as name:
    (Path(name) / "study").mkdir()
    table(
        ["Seconds", "Triangles", "Python, warm", "Command, cold", "Slicer logic", "Showing alone"],
        features(Path(name)),
    )
    table(["File", "Load, ms", "Save, ms", "kB"], files(Path(name)))
    table(["Job", "Seconds", "Peak memory, MB"], extremes(Path(name)))
