"""The `mien` command. Each command imports what it needs only when it runs."""

import os
import signal
import sys
import warnings
from typing import Annotated

import typer

import mien
from mien.cli.analyze import analyze
from mien.cli.messages import complain

app = typer.Typer(
    help="Facial expressions in photos and videos: offline, on a plain CPU.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(analyze)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"mien {mien.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # mien does no large linear algebra, and OpenBLAS's idle threads would spin on its cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Pillow warns of odd metadata and of pictures that are within mien's own limit.
    warnings.filterwarnings("ignore", module="PIL")
    # So that unfinished files are removed, as on Ctrl-C.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="mien")
    except Exception as error:
        if os.environ.get("MIEN_DEBUG"):
            raise
        complain(f"unexpected fault: {error!r}. Set MIEN_DEBUG=1 for the details, and report it.")
        sys.exit(1)
