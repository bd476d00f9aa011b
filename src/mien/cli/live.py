"""Read expressions from a camera or a stream, until Ctrl-C.

A terminal shows each face's probabilities; with no -o, a pipe gets CSV. A stream that drops is
reconnected.
"""

import math
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from mien.cli.messages import complain
from mien.cli.options import add_table_options
from mien.errors import MienError, UsageError
from mien.wording import harmless


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--camera", default="0", metavar="N|NAME|URL", help="by default, 0; a video stands in too")
    add("--list", action="store_true", help="list the cameras")
    add("--seconds", type=float, default=math.inf, help="stop after this long")
    add_table_options(parser)


@contextmanager
def _on_interruption(stop: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C, a request to end and a closed terminal all call `stop`, so the table is finished."""
    numbers = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]
    if len(numbers) == 3 and signal.getsignal(numbers[2]) == signal.SIG_IGN:  # under nohup
        numbers.pop()
    before = {number: signal.signal(number, lambda *_: stop()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def run(options: Namespace) -> int:
    from rich.live import Live

    from mien.media.cameras import attached_cameras, find_camera
    from mien.media.live import LiveFeed
    from mien.outputs.live_view import LiveView
    from mien.outputs.tables import write_csv, writer_for
    from mien.pipeline import Analyzer
    from mien.results import columns, rows_of
    from mien.saving import check_free, whole_file
    from mien.settings import settings_of, write_settings

    if options.list:
        lines = [f"{n}: {harmless(camera.name)}" for n, camera in attached_cameras().items()]
        print("\n".join(lines) or "No camera was found.")
        return 0
    if not options.seconds > 0:
        raise UsageError("--seconds must be above zero.")
    output, watched = options.output, sys.stdout.isatty()
    analyzer = Analyzer(model=options.model, min_face=options.min_face, fps=options.fps)
    write = write_csv if output is None else writer_for(output)
    if output:
        check_free(output, options.overwrite)
    camera = find_camera(options.camera)
    view, failure, file = LiveView(camera.name), None, sys.stdout.buffer

    def notify(lost: bool) -> None:
        view.lost = lost
        complain(
            f"{camera.name}: {'The stream was lost. Reconnecting.' if lost else 'It is back.'}"
        )

    def rows() -> Iterator[dict[str, Any]]:
        nonlocal failure
        frame = first
        try:
            while frame and (frame.time or 0) <= options.seconds:
                view.add(frame)
                yield from rows_of(frame, options.landmarks)
                file.flush()
                frame = next(frames, None)
        except MienError as error:
            failure = error
            yield from rows_of(error, options.landmarks)

    with ExitStack() as stack:
        feed = stack.enter_context(LiveFeed(camera, notify))
        stack.enter_context(_on_interruption(feed.stop))
        frames = analyzer.frames(feed, camera.name)
        # Only a camera that works may replace an old table.
        if not (first := next(frames, None)):
            return 0
        if watched:
            stack.enter_context(Live(view, refresh_per_second=15, transient=True))
        if watched and not output:
            for _ in rows():
                pass
        elif not output:
            write(file, columns(analyzer.classes, options.landmarks, live=True), rows())
        else:
            with whole_file(output, options.overwrite, precious=True) as file:
                write(file, columns(analyzer.classes, options.landmarks, live=True), rows())
            write_settings(output, settings_of(analyzer))
    if failure:
        raise failure
    return 0
