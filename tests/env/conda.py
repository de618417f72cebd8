"""Installs programs from conda-forge, with no conda on the machine."""

import asyncio
import sys
from pathlib import Path

import rattler

from env.cache import CACHE, install_once

_PACKAGES = Path(__file__).with_name("conda-packages.txt")


def conda_program(name: str) -> Path:
    """The path of a program that one of the packages in conda-packages.txt provides."""
    return install_once("conda", [_PACKAGES], lambda prefix: asyncio.run(_install(prefix))) / "bin" / name


async def _install(prefix: Path) -> None:
    packages = _PACKAGES.read_text().split()
    print(f"Fetching {', '.join(packages)} from conda-forge", file=sys.stderr)
    downloads = CACHE / "conda-downloads"
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=downloads),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)
