"""`mien analyze`"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import Annotated, Any

import typer
from typer import Argument, Option

from mien.cli.messages import complain, progress_bar
from mien.errors import MienError


def analyze(
    paths: Annotated[list[str], Argument(metavar="INPUT...", help="Photos, videos and folders.")],
    output: Annotated[
        str | None,
        Option("-o", "--output", metavar="TABLE", help="Write a .csv, .jsonl or .parquet table."),
    ] = None,
    annotate: Annotated[
        str | None,
        Option(metavar="PATH", help="Draw the faces on a copy: a file's name, or a folder's."),
    ] = None,
    landmarks: Annotated[
        bool, Option("--landmarks", help="Add the 68 points to the table and the drawing.")
    ] = False,
    crops: Annotated[bool, Option("--crops", help="Each picture is already one face.")] = False,
    fps: Annotated[
        float | None, Option(metavar="N", help="Analyse at most N frames a second of video.")
    ] = None,
    min_face: Annotated[
        float | None,
        Option(metavar="PIXELS", help="The smallest face to report (by default, about 32)."),
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that exist.")] = False,
) -> None:
    """Read the expression of each face in photos and videos.

    With no -o, a terminal gets a summary and a pipe gets CSV. The exit status is 0 if every input
    was read, 1 if some failed, and 2 for wrong usage.
    """
    from mien.batch.inputs import list_inputs
    from mien.batch.job import run_job
    from mien.outputs.files import whole_file
    from mien.outputs.settings import write_settings
    from mien.outputs.tables import rows_of, write_csv, writer_for
    from mien.pipeline import Analyzer
    from mien.results import columns

    failures = 0
    summary = None
    if sys.stdout.isatty():
        from mien.outputs.summary import Summary

        summary = Summary()

    def rows() -> Iterator[dict[str, Any]]:
        nonlocal failures
        for result, done in steps:
            advance(done)
            if isinstance(result, MienError):
                failures += 1
                complain(result)
            if summary:
                summary.add(result)
            yield from rows_of(result, landmarks)

    started = False
    try:
        analyzer = Analyzer(min_face=min_face, crops=crops, fps=fps)
        write = write_csv if output is None else writer_for(output)
        inputs, annotations = list_inputs(paths, avoid=annotate), None
        if annotate is not None:
            from mien.batch.annotations import plan_annotations

            annotations = plan_annotations(annotate, paths, inputs, landmarks, overwrite)
        with ExitStack() as stack:
            file = (
                stack.enter_context(whole_file(output, overwrite)) if output else sys.stdout.buffer
            )
            started = True
            advance = stack.enter_context(progress_bar(len(inputs)))
            steps = stack.enter_context(closing(run_job(inputs, analyzer, annotations)))
            if output or not summary:
                write(file, columns(analyzer.classes, landmarks), rows())
            else:
                for _ in rows():
                    pass
        if output:
            write_settings(output, analyzer)
    except MienError as error:
        complain(error)
        raise typer.Exit(1 if started else 2) from None

    if summary:
        from rich.console import Console

        summary.show(Console())
        if not output:
            print("For every face's probabilities and measures, add -o faces.csv", file=sys.stderr)
    raise typer.Exit(1 if failures else 0)
