"""Apache Iceberg's public files, read in place if they are beside the checkout."""

from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[3] / "shared"
OPENAPI_FILE = FOLDER / "spec" / "rest-catalog-open-api.yaml"


def required(path):
    if not path.exists():
        pytest.skip(f"shared/{path.parent.name} is not beside the checkout")
    return path


def public_metadata(name):
    return required(FOLDER / "metadata-files" / name).read_bytes()
