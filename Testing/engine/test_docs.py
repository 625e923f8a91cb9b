import doctest
import re
import shlex

import numpy as np
import pytest

import skeletal_learning as sl
from examples import DOCS, blocks
from shapes import joined, subject, voxelised, write_mesh, write_nifti
from skeletal_learning.geometry.spaces import affine


@pytest.fixture
def workspace(tmp_path, monkeypatch, shape):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    write_mesh(tmp_path / "hippocampus.vtk", shape)
    (tmp_path / "subjects.csv").write_text(blocks("roster.md", "csv")[0])
    for index, name in enumerate(["scans/s1", "scans/s2", "later/s3"]):
        mask, matrix = voxelised(
            joined(
                subject(index), subject(index).transformed(affine(np.diag([-1, 1, 1]), [-50, 0, 0]))
            )
        )
        labels = np.where(np.arange(len(mask)) + matrix[0, 3] < -25, 53, 17)[:, None, None] * mask
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / "scans/dseg.tsv").write_text(
            "index\tname\n17\tLeft-Hippocampus\n53\tRight-Hippocampus\n"
        )
        write_nifti(tmp_path / f"{name}.nii.gz", labels.astype(np.uint8), matrix)


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize(
    "page",
    ["files.md", "norms.md", "reference.md", "roster.md", "study.md", "surfaces.md", "tutorial.md"],
)
def test_every_example_runs(run, page):
    commands = [shlex.split(line) for block in blocks(page, "sh") for line in block.splitlines()]
    assert commands
    for program, *arguments in commands:
        assert (program, run(*arguments)[0]) == ("skeletal-learning", 0), arguments
    for block in blocks(page, "python"):
        exec(block, {})


def test_the_packages_own_example():
    assert tuple(doctest.testmod(sl)) == (0, 3)


def test_every_link_leads_somewhere():
    for page in [*DOCS.glob("*.md"), DOCS.parent / "README.md"]:
        for name, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
        ):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in target.read_text(
                encoding="utf-8"
            ).lower().replace("-", " ")
