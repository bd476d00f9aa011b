"""Messages and progress, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mien.outputs.text import harmless


def complain(problem: object) -> None:
    print(f"mien: {harmless(str(problem))}", file=sys.stderr)


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[float], None]]:
    """A function to call with how much of `total` is done. Only a terminal is shown anything."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(f"Analysing {total:,} file{'s' * (total != 1)}", total=total)
        yield lambda done: bar.update(task, completed=done)
