"""Small studies, and reading what they write."""

import csv
import shutil

from shapes import subject, write_mesh


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def records(path):
    header, *body = rows(path)
    return {row[0]: dict(zip(header, row)) for row in body}


def write_table(path, *lines):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(lines)
    return path


def write_subjects(folder, seeds):
    return [write_mesh(folder / f"s{seed}.vtk", subject(seed)) for seed in seeds]


def snapshot(folder):
    """Every file's content, to show that a refusal touched nothing."""
    return {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name != ".lock"
    }


def keep_pristine(folder):
    shutil.copytree(folder, folder.with_name("pristine"))
    return folder


def enter_restored(folder, monkeypatch):
    """Work in the folder, as `keep_pristine` saw it."""
    shutil.rmtree(folder)
    shutil.copytree(folder.with_name("pristine"), folder)
    monkeypatch.chdir(folder)
