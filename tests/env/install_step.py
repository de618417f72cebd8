"""Runs a compiler or a package manager, whose output matters only when it fails."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from env.cache import InstallError


def run_install_step(
    command: Sequence[str | Path], directory: Path, environment: Mapping[str, str] | None = None
) -> None:
    result = subprocess.run(
        command,
        cwd=directory,
        env={**os.environ, **(environment or {})},
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        raise InstallError(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
