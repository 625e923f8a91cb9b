"""Studies of surfaces, on shapes whose correspondence, thickness and volume are known."""

import shutil

import numpy as np
import pytest
from pandas import read_csv

import skeletal_learning as sl
from bones import MIRROR, bone, bone_mesh, built_in, distances_to, origins, study_of
from shapes import (
    ellipsoid,
    joined,
    motion,
    moved,
    subject,
    torus,
    voxelised,
    write_mesh,
    write_nifti,
)
from skeletal_learning.geometry.cleaning import euler_characteristic, rim_edges
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.remeshing import even_mesh
from skeletal_learning.geometry.spaces import affine
from skeletal_learning.io.spool import Stack
from skeletal_learning.stats import components
from studies import records, rows, snapshot, write_table

COUNT = 8
POSES = [motion(seed, mirror=seed % 2) for seed in range(COUNT)]
SIDES = ["left", "right"] * (COUNT // 2)


def thinned(depth):
    """The built-in bone, with its blade's upper face so much lower in the middle."""
    x, y, z = built_in().vertices.T
    dent = depth * np.exp(-(x**2 + (y - 20) ** 2) / 98) * (z > 0)
    return Mesh(np.column_stack([x, y, z - dent]), built_in().faces)


def codes(result):
    return {finding.code for finding in result.fit.quality.findings}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Both sides, in any pose. The last four have a dent 1.5 mm deep."""
    meshes = [bone_mesh(seed, POSES[seed], thinned(1.5 * (seed > 3))) for seed in range(COUNT)]
    folder = tmp_path_factory.mktemp("bones")
    return study_of(folder, meshes, side=SIDES, group=["a"] * 4 + ["b"] * 4)


def test_a_vertex_is_the_same_place_in_every_case(study):
    assert [(each.verdict, each.mirrored) for each in study.results] == [
        ("good", side == "right") for side in SIDES
    ]
    places = np.array(
        [
            origins(each.native.boundary.vertices, seed, POSES[seed])
            for seed, each in enumerate(study.results)
        ]
    )
    errors = np.linalg.norm(places - places.mean(0), axis=2)
    assert errors.mean() < 0.3
    assert errors.max() < 2


def test_each_fit_lies_on_its_input_and_its_distances_are_true(study):
    for seed, result in enumerate(study.results[:4]):
        given, fit = bone_mesh(seed, POSES[seed]), result.native.boundary
        there = distances_to(given, fit.corners_of(slice(None)).mean(0)) @ fit.areas / fit.area
        back = distances_to(fit, given.corners_of(slice(None)).mean(0)) @ given.areas / given.area
        assert result.figures["mean_distance_mm"] == pytest.approx((there + back) / 2, rel=0.2)
        assert result.figures["mean_distance_mm"] < 0.05
        assert distances_to(fit, given.vertices).max() == pytest.approx(
            result.figures["max_distance_mm"], abs=0.25
        )
        assert fit.volume == pytest.approx(given.volume, rel=0.015)
        assert result.figures["missed_share"] == 0
        assert result.figures["folded_share"] < 1e-4  # a sliver, at most


def test_the_measures_are_those_of_the_bone(study):
    for seed, result in enumerate(study.results[:4]):
        given = bone_mesh(seed)
        stretches = np.linalg.norm(bone(seed).linear, axis=0)
        assert result.measures["volume_mm3"] == pytest.approx(given.volume)
        assert result.measures["area_mm2"] == pytest.approx(given.area)
        assert result.measures["length_mm"] == pytest.approx(78.5 * stretches[1], rel=0.015)
        assert result.measures["width_mm"] == pytest.approx(43 * stretches[0], rel=0.04)
        alone = sl.thickness(result.case.path).measures()["mean_mm"]
        assert 0.95 * alone < result.measures["mean_thickness_mm"] < alone  # its edges count less
        x, y, _ = origins(result.native.boundary.vertices, seed, POSES[seed]).T
        blade = result.native.thickness[np.hypot(x, y - 24) < 10]
        assert blade == pytest.approx(6 * stretches[2], rel=0.03)
        assert np.median(result.native.thickness[y < -28]) == pytest.approx(7, rel=0.1)


def test_skeletal_points_correspond_and_are_medial_in_each_case(study):
    places = []
    for seed, result in enumerate(study.results[:4]):
        skeleton = result.native.skeleton
        gaps = distances_to(bone_mesh(seed, POSES[seed]), skeleton.points)
        assert skeleton.radii == pytest.approx(gaps, abs=1e-4)
        places.append(origins(skeleton.points, seed, POSES[seed]))
        x, y, z = places[-1].T
        assert np.abs(z[np.hypot(x, y - 22) < 14]).max() < 0.2  # the blade's middle plane
        assert np.median(np.abs(np.hypot(x, y + 22) - 12)[y < -25]) < 0.4  # the ring's circle
    assert np.linalg.norm(places - np.mean(places, axis=0), axis=2).mean() < 0.5


def test_the_files(study):
    folder, result = study.folder, study.results[1]
    matrix = np.vstack(
        [np.array(rows(folder / "transforms.csv")[2][1:], float).reshape(3, 4), [0, 0, 0, 1]]
    )
    local, world = (
        np.loadtxt(folder / f"shapeworks/b1_{name}.particles") for name in ("local", "world")
    )
    assert local.shape == (1024, 3)
    assert moved(local, matrix) == pytest.approx(world, abs=1e-3)
    gaps = distances_to(bone_mesh(1, POSES[1]), local)
    assert np.median(gaps) < 1e-4
    # Vertices land on tangent planes, which overshoot a crease by a part of the mesh's 1 mm edges.
    assert gaps.max() < 0.25
    assert sl.load(folder / "native/b1.points.vtk").radii == pytest.approx(
        result.native.skeleton.radii
    )
    assert np.array(rows(folder / "thickness.csv")[2][1:], float) == pytest.approx(
        result.aligned.thickness
    )
    assert result.aligned.boundary.volume > 0 < result.native.boundary.volume
    assert rows(folder / "slicersalt/ShapeVariationAnalyzer.csv")[5] == [
        (folder / "aligned/b4.boundary.vtk").as_posix(),
        "1",
    ]
    again = sl.load(folder)
    assert again.data.control_points == pytest.approx(study.data.control_points)
    assert again.mean_shape.thickness == pytest.approx(study.data.thickness.values.mean(0))


def test_modes_are_those_of_the_vertices_weighted_by_area(study):
    template = Mesh(study.template.points, study.mean_shape.boundary.faces)
    weighted = study.data.control_points * np.sqrt(template.vertex_areas / template.area)[:, None]
    values = np.linalg.svd((weighted - weighted.mean(0)).reshape(COUNT, -1), compute_uv=False)
    assert study.modes.deviations == pytest.approx(values[:-1] / np.sqrt(COUNT - 1), rel=1e-5)
    assert study.modes.points(1, 0) == pytest.approx(study.mean)


def test_many_cases_of_many_features_need_no_large_matrix(monkeypatch):
    random = np.random.default_rng(0)
    features = random.normal(size=(300, 200)) / np.arange(1, 201)
    exact = components.principal_components(features, 5)
    monkeypatch.setattr(components, "LARGEST_MATRIX", 100)
    iterated = components.principal_components(Stack(features).blocks, 5)
    assert iterated.scores == pytest.approx(exact.scores, abs=1e-6)
    fewer = components.in_fewest_columns(Stack(features[:150]).blocks)
    centred = features[:150] - features[:150].mean(0)
    assert fewer @ fewer.T == pytest.approx(centred @ centred.T, abs=1e-9)


def test_the_dent_is_found_where_it_is_and_as_deep(study, run, tmp_path):
    effects = sl.analyse(study, "group").maps["thickness"]
    x, y, _ = origins(study.results[0].native.boundary.vertices, 0, POSES[0]).T
    assert effects.effect[np.hypot(x, y - 20) < 2] == pytest.approx(-1.45, abs=0.25)
    assert effects.effect.max() < 0.8  # the thinner blade is not taken for the neck
    assert np.abs(effects.effect[y < -25]).mean() < 0.25
    assert (
        run("stats", study.folder, "--formula", "group", "--classify", "group", "-o", tmp_path)[0]
        == 0
    )
    assert "Gaussian radial basis" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not (tmp_path / "maps.sheet.vtk").exists()


def test_new_cases_join_a_reference_and_doubtful_ones_are_marked(study, tmp_path):
    whole = built_in()
    without_ring = whole.subset(whole.corners_of(slice(None))[..., 1].min(0) > -12)
    meshes = {
        "new": bone_mesh(9, motion(9)),
        "wrong_side": bone_mesh(10, MIRROR),
        "stranger": ellipsoid((30, 20, 15)),
        "metres": bone_mesh(11, np.diag([1e-3, 1e-3, 1e-3, 1])),
        "lacking": bone_mesh(12, start=without_ring),
    }
    lines = [[write_mesh(tmp_path / f"{name}.vtk", mesh), "left"] for name, mesh in meshes.items()]
    table = write_table(tmp_path / "new.csv", ["path", "side"], *lines)
    grown = sl.fit_cohort(table, tmp_path / "out", reference=study.folder, jobs=1)
    by_id = {result.case.id: result for result in grown.results}
    assert np.array_equal(grown.mean, study.mean)
    assert np.array_equal(
        by_id["b1"].aligned.boundary.vertices, study.results[1].aligned.boundary.vertices
    )
    first = origins(by_id["b0"].native.boundary.vertices, 0, POSES[0])
    new = origins(by_id["new"].native.boundary.vertices, 9, motion(9))
    assert np.linalg.norm(new - first, axis=1).mean() < 0.45
    assert [by_id[name].verdict for name in meshes] == ["good", *["check"] * 4]
    assert [by_id[name].included for name in meshes] == [True, False, False, False, True]
    # The mean's ring is either left in the air or squeezed onto the stump.
    assert any(cause in by_id["lacking"].reason for cause in ("lacks a part", "squeezed"))
    assert "case.wrong_side" in codes(by_id["wrong_side"])
    assert "case.size" in codes(by_id["metres"])


def test_a_users_template_keeps_its_vertices(tmp_path):
    template = write_mesh(tmp_path / "template.vtk", built_in())
    options = {"reference": template, "representation": "auto"}
    result = study_of(tmp_path / "in", [bone_mesh(1, motion(1))], options).results[0]
    found = origins(result.native.boundary.vertices, 1, motion(1))
    assert np.linalg.norm(found - built_in().vertices, axis=1).mean() < 0.45


def test_the_template_favours_no_case(tmp_path):
    """One bone is a fifth wider and another a fifth narrower, and one of them starts the mean."""
    meshes = [built_in().transformed(np.diag([width, 1, 1, 1])) for width in (0.8, 1.2)]
    template = study_of(tmp_path, meshes).template
    assert distances_to(built_in(), template.points).mean() < 0.15


def test_a_run_again_fits_nothing_and_keeps_its_representation(study, tmp_path):
    folder = shutil.copytree(study.folder, tmp_path / "copy")
    before = snapshot(folder / "fits")
    again = sl.fit_cohort(study.folder.parent / "cases.csv", folder, jobs=1)
    assert again.settings.representation == "surface"
    assert snapshot(folder / "fits") == before


def test_a_decision_leaves_a_case_out_and_workers_give_the_same_fits(study, tmp_path):
    folder = shutil.copytree(study.folder, tmp_path / "copy")
    sl.Decisions(folder).decide(study.results[7].case, study.results[7].content, True, "")
    shutil.rmtree(folder / "fits")
    again = sl.fit_cohort(
        study.folder.parent / "cases.csv", folder, jobs=2, representation="surface"
    )
    assert again.data.ids == study.data.ids[:7]
    assert again.results[3].native.boundary.vertices == pytest.approx(
        study.results[3].native.boundary.vertices, abs=1e-3
    )


def test_each_structure_gets_the_representation_that_suits_it(tmp_path):
    for seed in range(3):
        ring = bone_mesh(seed, start=torus()).transformed(affine(np.eye(3), [0, 0, 30]))
        mask, matrix = voxelised(joined(subject(seed), ring))
        is_ring = matrix[2, 3] + matrix[2, 2] * np.arange(mask.shape[2]) > 18
        write_nifti(tmp_path / f"s{seed}.nii.gz", (mask * (1 + is_ring)).astype("u1"), matrix)
    (tmp_path / "dseg.tsv").write_text("index\tname\n1\tslab\n2\tring\n")
    studies = sl.fit_cohort(tmp_path, tmp_path / "out", structures="all", jobs=1)
    chosen = {name: each.settings.representation for name, each in sl.load(studies.folder).items()}
    assert chosen == {"ring": "surface", "slab": "srep"}
    assert studies["ring"].data.measures["mean_thickness_mm"] == pytest.approx(8, rel=0.06)


def test_visits_share_a_mesh_so_a_dent_moves_nothing_else(tmp_path):
    meshes = [
        bone_mesh(seed, motion(visit + seed), thinned(visit)) for seed in (0, 1) for visit in (0, 1)
    ]
    study = study_of(tmp_path, meshes, subject="ppqq", time=[0, 2, 0, 2])
    before, after = study.data.control_points[:2]
    x, y, z = origins(study.results[0].native.boundary.vertices, 0, motion(0)).T
    moves = np.linalg.norm(after - before, axis=1)
    assert moves[(np.hypot(x, y - 20) < 2) & (z > 0)] == pytest.approx(1, abs=0.1)
    assert np.percentile(moves[(z < -1) | (y < -5)], 95) < 0.06
    change = records(study.folder / "change.csv")["p"]
    assert float(change["volume_mm3_rate"]) == pytest.approx(
        (meshes[1].volume - meshes[0].volume) / 2
    )
    assert float(change[f"vertex{np.hypot(x, y - 20).argmin()}_rate"]) == pytest.approx(
        -0.5, abs=0.06
    )


def test_open_surfaces_have_no_thickness_and_say_so(tmp_path, run):
    whole = built_in()
    upper = whole.subset(whole.area_vectors[:, 2] > 0)
    meshes = [bone_mesh(seed, start=upper) for seed in range(8)]
    study = study_of(tmp_path, meshes, {"representation": "auto"}, group="abababab")
    assert study.choice().startswith("the study uses surfaces, since the shapes are open")
    assert study.results[0].measures["area_mm2"] == pytest.approx(meshes[0].area)
    assert "volume_mm3" not in read_csv(study.folder / "measures.csv")
    assert len(study.included) == 8
    assert not (study.folder / "thickness.csv").exists()
    assert "no thickness and no volume" in (study.folder / "report.html").read_text(
        encoding="utf-8"
    )
    with pytest.raises(sl.InputError, match="open"):
        study.data.thickness  # noqa: B018
    code, said, _ = run(
        "stats", study.folder, "--formula", "group", "--classify", "group", "-o", tmp_path / "found"
    )
    assert (code, "thickness" in said, "by area alone" in said) == (0, False, True)


def test_pieces_and_cavities_are_kept(tmp_path):
    def hollow(seed):
        cavity = ellipsoid((9, 6, 4), (3, 0, 0))
        cavity = Mesh(cavity.vertices, cavity.faces[:, ::-1])
        return bone_mesh(
            seed, start=joined(ellipsoid((20, 12, 9)), cavity, ellipsoid((6, 5, 9), (25, 12, 6)))
        )

    study = study_of(tmp_path, map(hollow, range(3)))
    for seed, result in enumerate(study.results):
        assert result.verdict == "good"
        assert euler_characteristic(result.native.boundary) == 6
        volume = (
            4 / 3 * np.pi * (20 * 12 * 9 - 9 * 6 * 4 + 6 * 5 * 9) * np.linalg.det(bone(seed).linear)
        )
        assert result.measures["volume_mm3"] == pytest.approx(volume, rel=0.02)
        assert result.native.boundary.volume == pytest.approx(volume, rel=0.025)


def test_a_symmetric_shape_is_never_mirrored_though_some_lean_far(tmp_path):
    def leaning(seed, lean):
        x, y, z = (egg := ellipsoid((14, 25, 9))).vertices.T
        vertices = np.column_stack([x * (1 + y / 60) + lean * (y / 25) ** 2, y, z + y**2 / 60])
        return bone_mesh(seed, motion(seed), Mesh(vertices, egg.faces))

    leans = [0.6, 0.3, 0.5, -0.2, 0.4, 0.7, 0.2, 3, -3]
    study = study_of(tmp_path, map(leaning, range(9), leans))
    assert study.template.is_symmetric
    assert not any(result.mirrored for result in study.results)


def test_round_shapes_keep_the_scanners_pose_and_a_cut_one_is_marked(tmp_path):
    for seed in range(9):
        axes = np.array([20, 17, 18]) * np.random.default_rng(seed).normal(1, 0.04, 3)
        x, y, z = ellipsoid(axes).vertices.T
        egg = Mesh(np.column_stack([x * (1 + z / 70), y * (1 + z / 70), z]), ellipsoid(axes).faces)
        voxels, matrix = voxelised(egg, np.diag([1.5, 1.5, 2]))
        write_nifti(tmp_path / f"g{seed}.nii.gz", voxels[:, :, : -4 if seed == 8 else None], matrix)
    study = sl.fit_cohort(tmp_path, tmp_path / "out")
    assert "round in section" in study.choice()
    assert not list((tmp_path / "out").rglob("*.srep.json"))
    for result in study.results[:8]:
        assert result.verdict == "good"
        assert result.matrix[:3, :3] == pytest.approx(np.eye(3), abs=0.2)
    assert (study.results[8].verdict, "input.border" in codes(study.results[8])) == ("check", True)


def test_auto_takes_sreps_for_slabs_and_surfaces_for_rings(tmp_path):
    slabs = study_of(tmp_path / "a", map(subject, range(3)), {"representation": "auto"})
    assert (
        slabs.choice()
        == "the study uses s-reps, since they describe these shapes and fix their correspondence"
    )
    rings = study_of(
        tmp_path / "b",
        [bone_mesh(seed, start=torus()) for seed in range(2)],
        {"representation": "auto"},
    )
    assert (rings.settings.representation, "tunnels" in rings.why_chosen) == ("surface", True)
    with pytest.raises(sl.InputError, match="for s-reps"):
        sl.fit_cohort(tmp_path / "b/cases.csv", tmp_path / "c", representation="surface", lines=12)


@pytest.mark.parametrize(
    ("mesh", "is_open"), [(torus(), False), (torus().subset(torus().area_vectors[:, 2] > 0), True)]
)
def test_an_even_mesh_keeps_the_surface_and_its_topology(mesh, is_open):
    even = even_mesh(mesh, 2000)
    assert len(even.vertices) == pytest.approx(2000, rel=0.03)
    assert (euler_characteristic(even), len(rim_edges(even.faces)) > 0) == (0, is_open)
    assert even.area == pytest.approx(mesh.area, rel=0.03)
    assert distances_to(mesh, even.vertices).max() < 0.1


def test_a_lone_srep_does_not_pass_over_a_hollow(tmp_path):
    """A block with deep pits, which has no handle."""
    x, y, z = (block := ellipsoid((30, 20, 9), density=14)).vertices.T
    pits = sum(
        np.exp(-((((x - a) ** 2 + (y - b) ** 2) / 9) ** 2))
        for a in (-16, -5, 6, 17)
        for b in (-6, 6)
    )
    pitted = Mesh(np.column_stack([x, y, z * (1 - 0.7 * pits)]), block.faces)
    quality = sl.fit_srep(write_mesh(tmp_path / "pitted.vtk", pitted)).quality
    assert quality.verdict != "good"
    assert "holes or hollows" in quality.reason
    assert "a study of surfaces" in quality.reason
