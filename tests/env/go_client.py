"""Builds the program under go/, which drives iceberg-go."""

import sys
from pathlib import Path

from env.cache import CACHE, install_once
from env.conda import conda_prefix
from env.install_step import run_install_step

_SOURCES = Path(__file__).parent / "go"
_TOOLCHAIN = _SOURCES / "toolchain.txt"
# It outlives a change to the program, so that the dependencies are compiled once.
_BUILD_CACHE = CACHE / "go-build"
# No optimisation and no debug information: the build takes far longer than the tests do.
_BUILD_OPTIONS = ("-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w", "-buildvcs=false", "-trimpath")


def go_client() -> Path:
    inputs = [_TOOLCHAIN, *sorted(_SOURCES.glob("go.*")), *sorted(_SOURCES.glob("*.go"))]
    return install_once("go-client", inputs, _build) / "go-client"


def _build(folder: Path) -> None:
    root = conda_prefix("go", _TOOLCHAIN) / "go"
    print("Building the iceberg-go client", file=sys.stderr)
    environment = {
        "GOROOT": str(root),
        "GOTOOLCHAIN": "local",
        "GOCACHE": str(_BUILD_CACHE),
        "CGO_ENABLED": "0",
    }
    command = [str(root / "bin" / "go"), "build", *_BUILD_OPTIONS, "-o", str(folder / "go-client")]
    run_install_step(command, _SOURCES, environment)
