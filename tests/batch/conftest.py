import pytest

from mien.batch import processes


@pytest.fixture
def in_workers(monkeypatch):
    """Have each worker process run this code first."""
    usual = processes.PROGRAM

    def patch(code):
        before, _, after = usual.partition("from mien.batch.worker")
        monkeypatch.setattr(
            processes, "PROGRAM", f"{before}\n{code}\nfrom mien.batch.worker{after}"
        )

    return patch
