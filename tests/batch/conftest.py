import pytest

from mien.batch import runner


@pytest.fixture
def in_workers(monkeypatch):
    """Have each worker process run this code first."""
    usual = runner.PROGRAM

    def patch(code):
        before, _, after = usual.partition("from mien.batch.worker")
        monkeypatch.setattr(runner, "PROGRAM", f"{before}\n{code}\nfrom mien.batch.worker{after}")

    return patch
