"""The command line, on Slicer's Python.

Slicer --no-main-window --python-script batch.py -- fit hippocampus.vtk -o results

After `--` come the arguments of `skeletal-learning`. Put `--install` first to allow missing
packages to be installed.
"""

from __future__ import annotations

import os
import subprocess
import sys
import traceback
from pathlib import Path


def run(arguments: list[str]) -> int:
    """Run one command in a child process, so that even a crash gives an exit code."""
    sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # the module need not be installed
    from skeletal_learning.errors import InputError
    from SkeletalLearningLib import dependencies
    from SkeletalLearningLib.command import engine_command

    arguments = arguments[arguments[:1] == ["--"] :]
    install = arguments[:1] == ["--install"]
    try:
        needs = dependencies.for_command(arguments[install:])
        dependencies.require_possible(needs)
        lacking = dependencies.missing(needs)
        if lacking and not install:
            raise InputError(
                f"this needs {', '.join(package.name for package in lacking)}; "
                "put --install first to install them"
            )
        if lacking:
            dependencies.ensure(needs, ask=False)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    command, variables = engine_command(arguments[install:])
    with subprocess.Popen(
        command,
        env={**os.environ, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as child:
        for line in child.stdout or ():
            print(line, end="", flush=True)
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


code = 1
try:
    code = run(sys.argv[1:])
except BaseException:  # noqa: BLE001  (Slicer would stay open after any exception)
    traceback.print_exc()
sys.exit(code)
