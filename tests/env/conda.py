"""Installs programs from conda-forge, with no conda on the machine."""

import asyncio
import sys
from pathlib import Path

import rattler

from env.cache import CACHE, install_once


def conda_prefix(name: str, pins: Path) -> Path:
    """The folder in which the packages that the file `pins` lists are installed."""
    return install_once(name, [pins], lambda prefix: asyncio.run(_install(pins.read_text().split(), prefix)))


async def _install(packages: list[str], prefix: Path) -> None:
    print(f"Fetching {', '.join(packages)} from conda-forge", file=sys.stderr)
    downloads = CACHE / "conda-downloads"
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=downloads),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)
