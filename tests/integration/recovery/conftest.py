import json

import pytest


@pytest.fixture
def command(verglas, settings):
    """Runs a command with `--json`. Returns its result, or its message if `status` is that of a failure."""

    def run(name, *arguments, config=None, status=0):
        done = verglas(name, config or settings(), "--json", *arguments)
        assert done.returncode == status, done.stderr
        return done.stderr if status else json.loads(done.stdout)

    return run
