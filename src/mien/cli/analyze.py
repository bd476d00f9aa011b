"""Read the expression of each face in photos and videos.

With no -o, a terminal gets a summary and a pipe gets CSV. The exit status is 0 if every input was
read, 1 if some failed, and 2 for wrong usage.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import Any

from mien.cli.messages import shown_progress
from mien.errors import MienError
from mien.wording import counted


def add_table_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="TABLE", help="write a .csv, .jsonl or .parquet table")
    add("--model", metavar="FILE.mien", help="a model from `mien train`, for the bundled one")
    add("--landmarks", action="store_true", help="add the 68 points")
    add("--fps", type=float, metavar="N", help="analyse at most N frames a second of video")
    add("--min-face", type=float, metavar="PIXELS", help="the smallest face (by default, about 32)")
    add("--overwrite", action="store_true", help="replace files that exist")


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="INPUT", help="photos, videos and folders")
    add_table_options(parser)
    add("--annotate", metavar="PATH", help="draw the faces on a copy: a file's or folder's name")
    add("--crops", action="store_true", help="each picture is already one face")


def run(options: Namespace) -> int:
    from mien.batch.inputs import list_inputs
    from mien.batch.job import run_job
    from mien.outputs.settings import write_settings
    from mien.outputs.tables import rows_of, write_csv, writer_for
    from mien.pipeline import Analyzer
    from mien.results import columns
    from mien.saving import whole_file

    output, landmarks, overwrite = options.output, options.landmarks, options.overwrite
    analyzer = Analyzer(
        model=options.model, min_face=options.min_face, crops=options.crops, fps=options.fps
    )
    write = write_csv if output is None else writer_for(output)
    inputs = list_inputs(options.paths, avoid=options.annotate)
    annotations = summary = None
    if options.annotate is not None:
        from mien.batch.annotations import plan_annotations

        annotations = plan_annotations(
            options.annotate, options.paths, inputs, landmarks, overwrite
        )
    if sys.stdout.isatty():
        from mien.outputs.summary import Summary

        summary = Summary()
    failed = False

    def rows() -> Iterator[dict[str, Any]]:
        nonlocal failed
        before = 0.0
        for result, done in steps:
            progress.advance(done - before)
            before = done
            if isinstance(result, MienError):
                failed = True
                progress.skip(result)
            if summary:
                summary.add(result)
            yield from rows_of(result, landmarks)

    with ExitStack() as stack:
        file = stack.enter_context(whole_file(output, overwrite)) if output else sys.stdout.buffer
        progress = stack.enter_context(shown_progress())
        progress.stage(f"Analysing {counted(len(inputs), 'file')}", len(inputs))
        steps = stack.enter_context(closing(run_job(inputs, analyzer, annotations)))
        if output or not summary:
            write(file, columns(analyzer.classes, landmarks), rows())
        else:
            for _ in rows():
                pass
    if output:
        write_settings(output, analyzer)
    if summary:
        summary.show()
        if not output:
            print("For every face's probabilities and measures, add -o faces.csv", file=sys.stderr)
    return int(failed)
