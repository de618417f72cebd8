"""Builds the program under rust/, which drives iceberg-rust."""

import os
import platform
import shutil
import sys
from pathlib import Path

from env.cache import CACHE, install_once
from env.conda import conda_prefix
from env.install_step import run_install_step

_SOURCES = Path(__file__).parent / "rust"
_TOOLCHAIN = _SOURCES / "toolchain.txt"
# It outlives a change to the program, so that the dependencies are compiled once.
_BUILD_CACHE = CACHE / "rust-build"


def rust_client() -> Path:
    inputs = [_TOOLCHAIN, *sorted(_SOURCES.glob("Cargo.*")), *sorted(_SOURCES.glob("src/*.rs"))]
    return install_once("rust-client", inputs, _build) / "rust-client"


def _build(folder: Path) -> None:
    tools = conda_prefix("rust", _TOOLCHAIN) / "bin"
    print("Building the iceberg-rust client", file=sys.stderr)
    # conda-forge's Rust links against its own C library, so C dependencies must be compiled for that one.
    target = f"{platform.machine()}-conda-linux-gnu"
    environment = {
        "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}",
        "CC": f"{target}-cc",
        "AR": f"{target}-ar",
        "CARGO_TARGET_DIR": str(_BUILD_CACHE),
    }
    run_install_step([tools / "cargo", "build", "--locked"], _SOURCES, environment)
    shutil.copy(_BUILD_CACHE / "debug" / "rust-client", folder)
