"""Installs that outlive a checkout, so that each is paid for once per machine."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "verglas"


class InstallError(RuntimeError):
    """Something could not be fetched or compiled. The next run tries again."""


def install_once(name: str, pinned_by: Iterable[Path], install: Callable[[Path], None]) -> Path:
    """Return the folder that `install` filled, calling it only when the files `pinned_by` are new."""
    digest = hashlib.sha256(b"\0".join(path.read_bytes() for path in pinned_by)).hexdigest()
    folder = CACHE / f"{name}-{digest[:16]}"
    complete = folder / ".complete"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            install(folder)
            complete.touch()
    return folder
