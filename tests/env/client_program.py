"""A small program around a client library, which does one operation a run."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from env.server_process import isolated_environment

CALL_SECONDS = 120


class ClientError(RuntimeError):
    """An operation failed. The message is the library's own."""


class ClientProgram:
    """Calls `program` with the catalog's `properties` and a request, and reads its result, all in JSON."""

    def __init__(self, program: Path, properties: Mapping[str, str]) -> None:
        self._command = [str(program), json.dumps(properties)]

    def __call__(self, operation: str, **arguments: object) -> Any:
        result = subprocess.run(
            [*self._command, json.dumps({"operation": operation, **arguments})],
            env=isolated_environment(),
            capture_output=True,
            text=True,
            timeout=CALL_SECONDS,
            check=False,
        )
        if result.returncode:
            raise ClientError(result.stderr)
        return json.loads(result.stdout)
