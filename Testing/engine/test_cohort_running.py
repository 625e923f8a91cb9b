"""Crashes, time limits, stops, full disks and clusters."""

import errno
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
import pytest
from filelock import FileLock

import skeletal_learning as sl
from shapes import subject, voxelised, write_mesh, write_nifti
from skeletal_learning.parallel.executors import Task, local_workers
from skeletal_learning.study.folder import cache as store

COUNT = 6


def misbehave(how):
    if how == "crash":
        os._exit(1)
    print("noise from a library")
    time.sleep(60 * (how == "hang"))
    return 1 / (how != "raise"), os.environ["OMP_NUM_THREADS"]


def results(folder):
    names = [
        "measures.csv",
        "thickness.csv",
        "mean.srep.json",
        *(f"aligned/{i}.srep.json" for i in range(COUNT)),
    ]
    return [(folder / name).read_bytes() for name in names]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes")
    for i in range(COUNT):
        write_mesh(folder / f"{i}.vtk", subject(i))
    return folder


@pytest.fixture(scope="module")
def expected(shapes, tmp_path_factory):
    return results(sl.fit_cohort(shapes, tmp_path_factory.mktemp("unbroken")).folder)


def test_a_crash_a_hang_or_an_error_costs_one_job():
    before = set(psutil.Process().children())
    with local_workers(1, 2) as pool:
        tasks = [Task(how, (how,)) for how in ("crash", "hang", "raise", "ok")]
        ended = dict(pool.run(misbehave, tasks))
    assert "crashed" in ended["crash"].message
    assert "time limit of 2 s" in ended["hang"].message
    assert "ZeroDivisionError" in ended["raise"].message
    assert ended["ok"] == (1, "1")
    assert set(psutil.Process().children()) <= before


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_no_worker_and_resumes_to_the_same_results(
    run, shapes, expected, tmp_path, stop
):
    command = [sys.executable, "-m", "skeletal_learning", "cohort", shapes, "-o", tmp_path]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(2, signal.SIG_DFL),
    ) as process:
        wait_for(lambda: len(list(tmp_path.glob("fits/*.draft.npz"))) >= 2)
        children = psutil.Process(process.pid).children()
        process.send_signal(getattr(signal, stop))
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode in (130, -9)
    wait_for(lambda: all(map(ended, children)))
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("fits/*.draft.npz")}
    assert run(*command[3:])[0] == 0
    assert results(tmp_path) == expected
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in finished.items())


def test_a_full_disk_is_one_line_and_the_run_resumes(run, shapes, expected, tmp_path, monkeypatch):
    def full(path, *args, write=store.write_archive):
        if len(list(path.parent.glob("*"))) >= COUNT + 2:
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        write(path, *args)

    monkeypatch.setattr(store, "write_archive", full)
    code, _, err = run("cohort", shapes, "-o", tmp_path)
    assert code == 1
    assert err.splitlines()[-1].startswith("error: No space left")
    monkeypatch.undo()
    next(tmp_path.glob("fits/*.draft.npz")).write_bytes(b"half a file")
    assert run("cohort", shapes, "-o", tmp_path)[0] == 0
    assert results(tmp_path) == expected


def test_changed_inputs_and_settings_are_refitted_and_stale_files_go(run, tmp_path):
    paths = [write_mesh(tmp_path / f"{i}.vtk", subject(i)) for i in range(3)]
    out = sl.fit_cohort(paths, tmp_path / "out").folder
    (out / "native" / "mine.txt").write_text("notes")
    write_mesh(paths[0], subject(8))
    paths[1].write_text("damaged")
    code, _, err = run("cohort", *paths, "-o", out)
    assert "would leave no result for 1 finished case" in err
    assert sl.load(out).count("good") == 3
    code, _, err = run("cohort", *paths, "--overwrite", "-o", out)
    assert "'0', '1' had to be fitted again, since their files have changed" in err
    assert code == 1
    assert "error: 1: the file is truncated" in err
    assert sl.load(out / "native" / "0.srep.json").volume == pytest.approx(
        subject(8).volume, rel=0.004
    )
    assert sorted(path.name for path in (out / "native").iterdir()) == [
        "0.srep.json",
        "2.srep.json",
        "mine.txt",
    ]
    scaled = sl.fit_cohort(paths[::2], out, lines=12, scale=True).results
    assert scaled[0].aligned.grid.lines == 12
    assert scaled[0].aligned.control_points.var(0).sum() == pytest.approx(
        scaled[1].aligned.control_points.var(0).sum()
    )


def test_a_folder_in_use_or_holding_other_files_is_refused(shapes, tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(sl.InputError, match="another run"):
        sl.fit_cohort(shapes, tmp_path)
    (tmp_path / "measures.csv").write_text("mine")
    with pytest.raises(sl.InputError, match="in the way"):
        sl.fit_cohort(shapes, tmp_path)


def test_a_study_in_which_everything_fails_still_reports(tmp_path):
    (tmp_path / "a.vtk").write_text("damaged")
    assert (
        sl.fit_cohort(tmp_path / "a.vtk", tmp_path / "out").summary() == "0 good, 0 check, 1 failed"
    )
    assert "truncated" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_numpy_numbers_and_an_endless_time_limit_are_taken(tmp_path):
    path = write_nifti(tmp_path / "a.nii", *voxelised(subject(0)))
    options = {
        "label": np.int64(1),
        "lines": np.int32(12),
        "scale": np.False_,
        "time_limit": np.inf,
    }
    sl.fit_cohort(path, tmp_path / "out", **options)
    assert sl.load(tmp_path / "out").results[0].case.selection.labels == (1,)


def test_a_users_script_named_like_a_library_is_not_run(shapes, tmp_path):
    for name in ("select", "random", "numpy", "pickle"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the user\\'s script ran')")
    command = [sys.executable, "-m", "skeletal_learning", "cohort", shapes / "0.vtk", "-o", "out"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "1 good" in done.stdout, done.stderr


@pytest.mark.parametrize("action", ["replace", "open", "unlink"])
def test_a_virus_scanners_brief_lock_on_each_file_is_waited_out(
    shapes, tmp_path, monkeypatch, action
):
    usual = getattr(Path, action)

    def locked_once(path, *args, **keywords):
        if path.is_relative_to(tmp_path.parent) and path not in scanned:
            scanned.add(path)
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return usual(path, *args, **keywords)

    scanned = set()
    monkeypatch.setattr(Path, action, locked_once)
    for _ in range(2):
        assert sl.fit_cohort(shapes / "0.vtk", tmp_path).count("good") == 1
    assert scanned


@pytest.fixture
def dask():
    """Starts a scheduler on this machine, and gives its address, its process and a way to add workers."""
    pytest.importorskip("distributed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(program, *args):
            command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *args]
            command += [
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            ]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", str(port))
        yield address, scheduler, lambda: start("worker", address, "--nthreads", "1", "--no-nanny")


def test_a_dask_cluster_says_that_it_waits_and_outlives_a_worker(dask, shapes, expected, tmp_path):
    address, _, start_worker = dask
    started = []

    def listen(stage, done, total, remark):
        if "no workers" in remark and not started:
            started.extend(start_worker() for _ in range(2))
        if (stage, done) == ("fitting", 4):
            started[0].kill()

    assert (
        results(sl.fit_cohort(shapes, tmp_path, scheduler=address, progress=listen).folder)
        == expected
    )
    assert started[0].poll() is not None
    assert not psutil.Process(started[1].pid).children()


def test_a_lost_scheduler_is_one_clear_error(dask, shapes, tmp_path):
    address, scheduler, start_worker = dask
    start_worker()

    def listen(stage, done, total, remark):
        if (stage, done) == ("fitting", 1):
            scheduler.kill()

    with pytest.raises(sl.InputError, match="was lost"):
        sl.fit_cohort(shapes, tmp_path, scheduler=address, progress=listen)
