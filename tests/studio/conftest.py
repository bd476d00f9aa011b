import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from mien.studio.app import make_app
from mien.studio.guard import Access
from mien.studio.server import configured, listen


@contextmanager
def running(folder, access, model, port):
    server = configured(make_app(access, str(folder), model))
    with listen("127.0.0.1", port) as listener:
        port = listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()

        def stop():
            server.should_exit = True
            thread.join()

        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False
        ) as client:
            client.port, client.ws, client.stop = port, f"ws://127.0.0.1:{port}", stop
            try:
                yield client
            finally:
                stop()


@pytest.fixture
def serve(tmp_path):
    """Start a real server on loopback, and give a client of it."""
    with ExitStack() as stack:
        yield lambda access=None, model=None, port=0: stack.enter_context(
            running(tmp_path / "data", access or Access(), model, port)
        )


@pytest.fixture
def client(serve):
    return serve()
