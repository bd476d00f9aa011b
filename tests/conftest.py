import csv
import io
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from mien import cli

pytest.register_assert_rewrite("tests.making")
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run `mien` in a temporary folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = cli.run([*map(str, arguments)])
        except SystemExit as stop:
            status = stop.code
        stdout, stderr = capsys.readouterr()
        return SimpleNamespace(exit_code=status, stdout=stdout, stderr=stderr)

    return run


@pytest.fixture
def analyze(command):
    """Run `mien analyze`; the result's `rows` are the CSV that it printed."""

    def run(*arguments):
        result = command("analyze", *arguments)
        result.rows = list(csv.DictReader(io.StringIO(result.stdout)))
        return result

    return run


@pytest.fixture(scope="session")
def data():
    if "MIEN_DATA" not in os.environ:
        pytest.skip("needs the data sets: set MIEN_DATA to their folder")
    return Path(os.environ["MIEN_DATA"])


@pytest.fixture
def open_page():
    """Open an address in Chromium. A script's error, or a request to elsewhere, fails the test."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium or Chrome on the PATH")
    faults = []

    def visit(address, flags=(), also="data:"):
        page = driver.chromium.launch(executable_path=program, args=flags).new_page()
        own = address, also, "data:", "blob:"
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(address)
        return page

    with sync_playwright() as driver:
        yield visit
    assert faults == []
