"""Installing what a feature needs, on its first use and with the user's consent."""

from __future__ import annotations

import importlib
import os
import platform
import runpy
import tempfile
import threading
from collections.abc import Iterator, Sequence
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
# Fitting a node, exporting it and opening a finished study need none of these.
FILES = ("filelock", "jinja2", "nibabel", "openpyxl", "plotly", "psutil", "pynrrd", "threadpoolctl")
STATISTICS = (*FILES, "matplotlib", "pandas")
NORMS = (*FILES, "pandas")
BY_COMMAND: dict[str, tuple[str, ...]] = {"stats": STATISTICS, "norms": NORMS, "assess": NORMS}
TORCH = ("torch",)
TORCH_FLOOR = "torch>=2.2"
TRAINING = ("train", "finetune")
NO_TORCH = (
    "fine-tuning and GPUs need PyTorch, which cannot work in this Slicer: its last release for "
    "Intel Macs, 2.2, needs numpy 1, and this Slicer has numpy 2. Use Slicer 5.8, or the command "
    "line on another machine; weights made there work here"
)

_installing = threading.Lock()  # Slicer handles clicks while pip runs


def for_device(device: object) -> tuple[str, ...]:
    """What a network needs to run there."""
    return TORCH if str(device).startswith(("cuda", "mps")) else ()


def for_command(arguments: Sequence[str]) -> tuple[str, ...]:
    """What one of the engine's command lines needs."""
    words = [word for argument in arguments for word in argument.split("=", 1)]
    name = words[0] if words else ""
    needs = BY_COMMAND.get("stats" if name == "demo" and "--study" in words else name, FILES)
    devices = [value for flag, value in zip(words, words[1:]) if flag == "--device"]
    return (*needs, *TORCH) if name in TRAINING or any(map(for_device, devices)) else needs


def _version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def missing(names: tuple[str, ...]) -> list[Requirement]:
    """Those of these packages that are absent or too old. Nothing is imported."""
    listed = (ENGINE / "requirements.txt").read_text(encoding="utf-8").split()
    floors = {package.name: package for package in map(Requirement, [*listed, TORCH_FLOOR])}
    wanted = [(floors.get(name, Requirement(name)), _version(name)) for name in names]
    return [
        package
        for package, version in wanted
        if version is None or not package.specifier.contains(version, prereleases=True)
    ]


def require_possible(names: tuple[str, ...]) -> None:
    """Refuse what no install could give."""
    is_intel_mac = (platform.system(), platform.machine()) == ("Darwin", "x86_64")
    if "torch" in names and is_intel_mac and not (_version("numpy") or "1.").startswith("1."):
        raise InputError(NO_TORCH)


def ensure(names: tuple[str, ...], ask: bool = True) -> None:
    """Make sure of these packages, or raise an `InputError` that says what is lacking."""
    _require_own_engine()
    require_possible(names)
    if not names:
        return
    if not _installing.acquire(blocking=False):
        raise InputError("packages are being installed; try again when that has finished")
    try:
        if missing(names):
            _provide(names, ask and not slicer.app.testingEnabled())
    finally:
        _installing.release()


def _provide(names: tuple[str, ...], ask: bool) -> None:
    from slicer.i18n import tr as _

    needed = missing(names)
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
