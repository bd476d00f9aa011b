import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import Client

import mien
from mien.batch import cluster, runner
from mien.batch.store import Store
from tests.making import EXAMPLES, ROOT, walk, write_video

MODEL = ROOT / "tests/fixtures/format-1-fusion.mien"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for i in range(18):
        shutil.copy(EXAMPLES / ("astronaut.jpg", "admiral.jpg")[i % 2], tmp_path / f"in/{i}.jpg")
    for name in "3.mp4", "7.mkv", "11.mp4":
        write_video(tmp_path / "in" / name, walk(30))
    return tmp_path / "in"


def test_the_table_is_the_same_for_any_number_of_workers(analyze, folder):
    whole = (folder / "3.mp4").read_bytes()
    (folder / "damaged.mp4").write_bytes(
        whole[: len(whole) // 2] + bytes(900) + whole[len(whole) // 2 + 900 :]
    )
    tables = [analyze(folder, "--workers", count).stdout for count in (1, 3)]
    assert tables[0] == tables[1]
    assert analyze(folder / "damaged.mp4", "--workers", 8).stdout.partition("\n")[2] in tables[0]


@pytest.mark.parametrize(
    ("fault", "cause"), [("os.abort()", "crashed"), ("time.sleep(999)", "no answer")]
)
def test_a_file_that_crashes_or_hangs_its_decoder_costs_one_row(
    analyze, folder, in_workers, monkeypatch, fault, cause
):
    good = analyze(folder).rows
    monkeypatch.setattr(runner, "PATIENCE", 5)
    in_workers(
        "import os, time, mien.batch.work as w\nusual = w.read_photo\n"
        f"w.read_photo = lambda path: {fault} if path.endswith('13.jpg') else usual(path)"
    )
    result = analyze(folder)
    (different,) = (row for row, before in zip(result.rows, good, strict=True) if row != before)
    assert (result.exit_code, different["status"]) == (1, "error")
    assert cause in different["message"]


def test_a_worker_that_is_killed_once_costs_nothing(analyze, folder, in_workers, tmp_path):
    good, flag = analyze(folder).stdout, str(tmp_path / "killed")
    in_workers(
        "import os, mien.batch.work as w\nusual, w.SLICE = w.rows_of, 0\n"
        "def rows_of(frame, landmarks):\n"
        f"    if frame.index == 20 and not os.path.exists({flag!r}):\n"
        f"        os.mkdir({flag!r}); os._exit(9)\n"
        "    return usual(frame, landmarks)\nw.rows_of = rows_of"
    )
    assert analyze(folder).stdout == good
    assert os.path.exists(flag)


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """A real scheduler on loopback, and two ordinary workers."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = str(spare.getsockname()[1])
    address, local = f"tcp://127.0.0.1:{port}", ["--host", "127.0.0.1", "--no-dashboard"]
    worker = ["worker", address, "--nthreads", "1", *local]
    scheduler = ["scheduler", "--port", port, "--dashboard-address", "127.0.0.1:0", *local]
    with ExitStack() as stack:
        processes = []
        for arguments in scheduler, worker, worker:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments],
                cwd=tmp_path_factory.mktemp("dask"),
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            stack.callback(
                lambda p=process: p.poll() is None and (os.killpg(p.pid, signal.SIGKILL), p.wait())
            )
            processes.append(process)
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield address, processes[1]


posix_only = pytest.mark.skipif(os.name == "nt", reason="it ends groups of processes")


@posix_only
def test_a_cluster_that_loses_a_worker_gives_the_local_table(analyze, folder, dask, monkeypatch):
    (address, victim), add = dask, Store.add
    options = folder, "--model", MODEL, "--baseline", "rest.json"
    subprocess.run(
        [
            sys.executable,
            "-m",
            "mien",
            "calibrate",
            folder / "0.jpg",
            "-o",
            "rest.json",
            "--model",
            MODEL,
        ]
    )
    local = analyze(*options).stdout

    def add_and_kill(self, pieces):
        add(self, pieces)
        if victim.poll() is None:
            os.killpg(victim.pid, signal.SIGKILL)
            victim.wait()

    monkeypatch.setattr(Store, "add", add_and_kill)
    result = analyze(*options, "--scheduler", address)
    assert (result.exit_code, victim.returncode) == (0, -signal.SIGKILL)
    assert result.stdout == local
    assert "delta_jaw_drop" in local


@posix_only
def test_a_worker_with_other_files_or_another_version_says_so(analyze, folder, dask, monkeypatch):
    options = folder, "-o", "t.csv", "--scheduler", dask[0]
    with monkeypatch.context() as patch:
        patch.setattr(mien, "__version__", "0.0.1")
        assert "not version 0.0.1" in analyze(*options).stderr
    settle = Store.settle
    monkeypatch.setattr(Store, "settle", lambda *a: (settle(*a), shutil.rmtree(folder)))
    result = analyze(*options)
    assert (result.exit_code, "cannot see" in result.stderr, os.path.exists("t.csv")) == (
        1,
        True,
        False,
    )


def test_no_scheduler_is_a_clear_error(analyze, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = analyze(EXAMPLES, "--scheduler", f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    assert (result.exit_code, "No Dask scheduler" in result.stderr) == (1, True)
