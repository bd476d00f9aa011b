import csv
import io
import os
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from mien.cli import app

pytest.register_assert_rewrite("tests.making")
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def analyze(tmp_path, monkeypatch):
    """Run `mien analyze` in a temporary folder; the result's `rows` are the CSV that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        result = CliRunner().invoke(app, ["analyze", *map(str, arguments)], catch_exceptions=False)
        result.rows = list(csv.DictReader(io.StringIO(result.stdout)))
        return result

    return run


@pytest.fixture(scope="session")
def data():
    if "MIEN_DATA" not in os.environ:
        pytest.skip("needs the data sets: set MIEN_DATA to their folder")
    return Path(os.environ["MIEN_DATA"])
