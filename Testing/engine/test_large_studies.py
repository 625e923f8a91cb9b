"""A large study holds little of each case in memory, and redoes only what has changed."""

import copy
import errno
import gc
import pickle
import shutil
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import skeletal_learning as sl
from shapes import motion, moved, subject, write_mesh
from skeletal_learning.geometry.arrays import norm
from skeletal_learning.io import spool
from skeletal_learning.report import study as report
from skeletal_learning.stats.components import principal_components
from skeletal_learning.study.finished import alignment as mean
from skeletal_learning.study.run import planning
from skeletal_learning.study.seam.procrustes import alignment, procrustes_mean, size
from skeletal_learning.study.sreps.pose_search import PoseSearch
from studies import enter_restored, keep_pristine, records, rows, snapshot, write_table

COUNT = 12
FILES_OF_A_CASE = 7


@pytest.fixture(scope="module", autouse=True)
def a_dozen_is_large():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(planning, "LARGE_STUDY", COUNT)
        patch.setattr(mean, "NEAR", 0.02)
        patch.setattr(spool, "HELD_BYTES", 0)
        patch.setattr(spool, "ROWS_IN_A_BLOCK", 5)
        yield


def fitted(count=COUNT, excluded=(), output="study", **options):
    """Every third case is of the right side."""
    lines = [
        (f"s{index:02}.vtk", "LLR"[index % 3], "motion" * (index in excluded))
        for index in range(count)
    ]
    table = write_table(Path("cases.csv"), ("path", "side", "exclude"), *lines)
    return sl.fit_cohort(table, output, jobs=1, **options)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home") / "work"
    for index in range(2 * COUNT):
        mesh = subject(index).transformed(motion(index, mirror=index % 3 == 2))
        write_mesh(folder / f"s{index:02}.vtk", mesh)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        fitted()
    return keep_pristine(folder)


@pytest.fixture
def study(home, monkeypatch):
    enter_restored(home, monkeypatch)
    return sl.load("study")


def written(*patterns):
    """What tells each file from one that has taken its place."""
    patterns = patterns or ("native/*", "aligned/*", "slicersalt/legacy/*")
    paths = [path for pattern in patterns for path in Path("study").glob(pattern)]
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def check_that_the_files_agree(study):
    folder = study.folder
    transforms, measures, thickness = (
        records(folder / f"{name}.csv") for name in ("transforms", "measures", "thickness")
    )
    centre = sl.load(folder / "mean.srep.json").control_points
    included = []
    for name, row in measures.items():
        aligned = sl.load(folder / f"aligned/{name}.srep.json")
        native = sl.load(folder / f"native/{name}.srep.json")
        matrix = np.array(list(transforms[name].values())[1:], dtype=float).reshape(3, 4)
        carried = native.transformed(np.vstack([matrix, [0, 0, 0, 1]]))
        assert carried.tips == pytest.approx(aligned.tips, abs=1e-5)
        distance = norm(aligned.control_points - centre).mean()
        assert float(row["distance_to_mean_mm"]) == pytest.approx(distance, rel=1e-6)
        if row["included"] == "1":
            included.append(aligned.control_points)
            assert float(thickness[name]["line07_step2"]) == pytest.approx(aligned.thickness[7, 2])
    assert np.mean(included, axis=0) == pytest.approx(centre, abs=1e-9)
    assert sl.load(folder).data.control_points == pytest.approx(np.array(included), abs=1e-9)
    assert list(records(folder / "modes/scores.csv")) == study.data.ids


def test_added_cases_move_the_mean_and_no_other_case(study, monkeypatch):
    before = written() | written("fits/*.fit.npz", "fits/*.draft.npz")
    placed = []
    placements = PoseSearch.candidates
    monkeypatch.setattr(
        PoseSearch, "candidates", lambda *args: placed.append(1) or placements(*args)
    )
    grown = fitted(COUNT + 2)
    assert len(placed) == 2
    assert before.items() < (written() | written("fits/*")).items()
    assert len(written()) == FILES_OF_A_CASE * (COUNT + 2)
    assert norm(grown.mean - study.mean).mean() > 0.02
    check_that_the_files_agree(grown)

    shapes = grown.data.control_points
    exact = procrustes_mean(shapes, grown.mean, scale=False)
    assert grown.mean == pytest.approx(exact, abs=0.005)
    for shape in shapes:
        assert moved(shape, alignment(shape, exact, False)) == pytest.approx(shape, abs=0.03)


def test_an_excluded_case_leaves_the_mean_and_no_case_is_written(study):
    before = written() | written("fits/*")
    fewer = fitted(excluded=[4])
    assert written() | written("fits/*") == before
    assert "s04" not in fewer.data.ids
    check_that_the_files_agree(fewer)
    assert np.array_equal(fitted().mean, study.mean)


def test_once_the_mean_has_moved_far_every_case_is_aligned_again(study):
    native, aligned = written("native/*"), written("aligned/*")
    few = fitted(excluded=range(2, COUNT))
    assert norm(few.mean - study.target).mean() > mean.NEAR * size(study.target)
    assert few.target == pytest.approx(few.mean, abs=1e-5)
    assert written("native/*") == native
    assert not written("aligned/*").items() & aligned.items()
    check_that_the_files_agree(fitted(excluded=range(3, COUNT)))


def test_with_size_removed_the_cases_and_the_mean_keep_one_size(study):
    fitted(output="scaled", scale=True)
    grown = fitted(COUNT + 1, output="scaled", scale=True)
    assert not np.allclose(grown.mean, grown.target, atol=1e-3)
    assert list(map(size, grown.data.control_points)) == pytest.approx(
        [size(grown.mean)] * (COUNT + 1)
    )


def test_a_grown_study_is_a_reference_that_moves_none_of_its_cases(study):
    fitted(COUNT + 1)
    sl.fit_cohort("s21.vtk", "more", reference="study", jobs=1)
    for name in ("mean.srep.json", "aligned/s02.srep.json", "aligned/s12.boundary.vtk"):
        assert Path("more", name).read_bytes() == Path("study", name).read_bytes()


def test_what_was_edited_removed_or_damaged_is_made_again(study):
    before = snapshot(Path("study"))
    Path("study/native/s01.srep.json").write_text("edited")
    Path("study/slicersalt/legacy/s02_up.vtp").unlink()
    next(Path("study/fits").glob("*.matches.npz")).write_text("damaged")
    for _ in range(2):
        fitted()
        after = snapshot(Path("study"))
        changed = {path.name for path in before if after[path] != before[path]}
        assert changed <= {".stamps.json"}
        Path("study/.stamps.json").write_text("damaged")


def test_a_run_that_stopped_while_aligning_again_leaves_nothing_stale(study):
    def stop(stage, done, total, remark):
        if (stage, done) == ("writing", 5):
            raise KeyboardInterrupt

    before = snapshot(Path("study/aligned"))
    with pytest.raises(KeyboardInterrupt):
        fitted(excluded=range(2, COUNT), progress=stop)
    assert snapshot(Path("study/aligned")) != before
    with pytest.raises(sl.InputError, match="unfinished"):
        sl.load("study")
    fitted()
    assert snapshot(Path("study/aligned")) == before


def test_an_input_that_a_cases_file_leads_to_is_not_replaced(study):
    Path("link").symlink_to("study/aligned")
    with pytest.raises(sl.InputError, match="overwrite the input"):
        sl.fit_cohort("link/s00.boundary.vtk", "study", overwrite=True)


def traced():
    gc.collect()
    return tracemalloc.get_traced_memory()[0]


def test_a_run_and_a_loaded_study_hold_a_few_kilobytes_of_each_case(study):
    def held(count, output):
        """While the cases' files are written, and by the study once it is loaded."""
        running = []
        fitted(count, output=output)
        tracemalloc.start()
        try:
            fitted(
                count,
                output=output,
                progress=lambda *said: said[:2] == ("writing", 1) and running.append(traced()),
            )
            start = traced()
            loaded = sl.load(output)
            assert len(loaded.data.ids) == count
            return np.array([running[0], traced() - start])
        finally:
            tracemalloc.stop()

    fewer = held(COUNT, "study")
    each = (held(2 * COUNT, "study") - fewer) / COUNT
    assert (each < [12_000, 8_000]).all(), each


def test_a_loaded_study_outlives_its_folder_and_can_be_copied(study):
    saved = sl.load("study/native/s03.srep.json")
    shutil.rmtree("study")
    for own in (study, copy.deepcopy(study), pickle.loads(pickle.dumps(study))):
        native = own.results[3].native
        assert native.tips == pytest.approx(saved.tips)
        assert len(native.distances) == len(native.boundary.vertices)
        assert own.results[3].fit.picture.startswith(b"\xff\xd8")


def test_the_stored_profiles_are_the_sreps(study):
    table = np.array([row[2:] for row in rows(Path("study/profiles.csv")) if row[0] == "s02"])
    profiles = list(study.results[2].native.profiles().values())
    assert pytest.approx(np.array(profiles)) == table.astype(float).T


def test_the_template_does_not_depend_on_the_blocks(study, monkeypatch):
    monkeypatch.setattr(spool, "ROWS_IN_A_BLOCK", 1000)
    assert fitted(output="whole").template.points == pytest.approx(study.template.points, abs=1e-9)


def test_a_report_stops_growing(study, monkeypatch):
    monkeypatch.setattr(report, "LISTED", 5)
    page = "".join(report.report_html(study))
    assert page.partition('id="case-table"')[2].count('<span class="badge') == 5
    assert "The worst 5 cases are listed" in page


def test_components_from_running_sums_are_those_of_the_whole_matrix():
    features = np.random.default_rng(0).normal(size=(43, 6)) * np.arange(1, 7) + 100
    found = principal_components(spool.Stack(features).blocks, 4)
    left, sizes, _ = np.linalg.svd(features - features.mean(0), full_matrices=False)
    assert np.abs(found.scores) == pytest.approx(np.abs(left * sizes)[:, :4])
    assert found.explained == pytest.approx((sizes**2 / (sizes @ sizes))[:4])


def test_a_full_temporary_folder_is_named(monkeypatch):
    def full(**options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    with pytest.raises(OSError, match="No space") as raised:
        spool.Stack(np.eye(3))
    assert raised.value.filename == tempfile.gettempdir()
