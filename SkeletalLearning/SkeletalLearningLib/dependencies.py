"""Installing what a feature needs, on its first use and with the user's consent."""

from __future__ import annotations

import importlib
import os
import runpy
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import slicer
from packaging.requirements import Requirement

import skeletal_learning
from skeletal_learning.errors import InputError

MODULE_FOLDER = Path(__file__).resolve().parent.parent
ENGINE = MODULE_FOLDER / "skeletal_learning"
SLICERS_OWN = ("numpy", "scipy", "vtk")
GEOMETRY = ("threadpoolctl",)
NETWORKS = (*GEOMETRY, "torch")
COMMANDS = (*NETWORKS, "charset-normalizer", "filelock", "nibabel", "psutil", "pynrrd")
TO_FIT = {"srep": NETWORKS, "points": NETWORKS, "rbf": GEOMETRY}


def _version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def missing(names: tuple[str, ...]) -> list[Requirement]:
    """Those of these packages that are absent or too old. Nothing is imported."""
    floors = {
        package.name: package
        for package in map(
            Requirement, (ENGINE / "requirements.txt").read_text(encoding="utf-8").split()
        )
    }
    wanted = [(floors.get(name, Requirement(name)), _version(name)) for name in names]
    return [
        package
        for package, version in wanted
        if version is None or not package.specifier.contains(version, prereleases=True)
    ]


def ensure(names: tuple[str, ...], ask: bool = True) -> None:
    """Make sure of these packages, or raise an `InputError` that says what is lacking."""
    _require_own_engine()
    needed = missing(names)
    if not needed:
        return
    from slicer.i18n import tr as _

    listed = ", ".join(package.name for package in needed)
    question = _(
        "This needs Python packages that Slicer does not have: {packages}. "
        "Download and install them now?"
    )
    size = " " + _("PyTorch is large, and can take several minutes.") if "torch" in listed else ""
    if ask and not slicer.util.confirmOkCancelDisplay(question.format(packages=listed) + size):
        raise InputError(
            _("Nothing was installed, so this cannot run. It needs: {packages}.").format(
                packages=listed
            )
        )
    failed = _(
        "{packages} could not be installed. "
        "Check the network, and that you may write to Slicer's folder."
    )
    upgrades = [package for package in needed if _version(package.name)]
    try:
        _install(needed)
    except Exception as error:  # pip and the PyTorch extension raise anything
        raise InputError(f"{failed.format(packages=listed)} ({error})") from error
    importlib.invalidate_caches()
    if missing(names):
        raise InputError(failed.format(packages=listed))
    if upgrades and ask:
        raise InputError(_("The packages were upgraded. Restart Slicer to use them."))


def _install(needed: list[Requirement]) -> None:
    with _slicers_own_pinned():
        torch = next((package for package in needed if package.name == "torch"), None)
        if torch and find_spec("PyTorchUtils"):
            import PyTorchUtils

            PyTorchUtils.PyTorchUtilsLogic().installTorch(
                askConfirmation=False, torchVersionRequirement=str(torch.specifier)
            )
            needed = [package for package in needed if package is not torch]
        if needed:
            slicer.util.pip_install(" ".join(map(str, needed)))


@contextmanager
def _slicers_own_pinned() -> Iterator[None]:
    """Hold every pip that starts in this block to the numpy, scipy and VTK that Slicer has."""
    before = os.environ.get("PIP_CONSTRAINT")
    with tempfile.TemporaryDirectory() as folder:
        pins = Path(folder, "constraints.txt")
        pins.write_text(
            "".join(f"{name}=={_version(name)}\n" for name in SLICERS_OWN if _version(name)),
            encoding="utf-8",
        )
        os.environ["PIP_CONSTRAINT"] = f"{before or ''} {pins.as_uri()}".strip()
        try:
            yield
        finally:
            del os.environ["PIP_CONSTRAINT"]
            os.environ.update({"PIP_CONSTRAINT": before} if before else {})


def _require_own_engine() -> None:
    """A pip-installed engine hides the bundled one, so it must be the same release."""
    if Path(skeletal_learning.__file__).resolve().parent != ENGINE:
        ours = runpy.run_path(str(ENGINE / "version.py"))["__version__"]
        if ours != skeletal_learning.__version__:
            raise InputError(
                f"skeletal-learning {skeletal_learning.__version__} from pip "
                f"hides this module's {ours}; "
                "run slicer.util.pip_uninstall('skeletal-learning') and restart"
            )
