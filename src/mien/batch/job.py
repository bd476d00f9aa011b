"""Analyse many inputs on every core, and give their results in order."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, NamedTuple

from mien.batch.inputs import Input
from mien.errors import MienError
from mien.media.photos import is_still, read_photo
from mien.media.picture import Moment
from mien.pipeline import Analyzer
from mien.results import Face, Frame
from mien.saving import whole_file
from mien.threads import map_ahead, photo_threads
from mien.wording import redacted

if TYPE_CHECKING:
    from mien.batch.annotations import Annotations


class Step(NamedTuple):
    result: Frame | MienError
    done: float  # inputs finished, with the fraction of a video under way


def run_job(
    inputs: list[Input], analyzer: Analyzer, annotations: "Annotations | None" = None
) -> Generator[Step, None, None]:
    """An input that fails gives its error as a result, after any frames that were read."""

    def photo(item: Input) -> list[Frame | MienError] | str:
        """A photo's results, or a video's path."""
        if isinstance(item, MienError):
            return [item]
        results: list[Frame | MienError] = []
        try:
            if not is_still(item):
                return item
            for frame in _photo(item, analyzer, annotations):
                results.append(frame)  # one by one, so that it outlives a failed annotation
        except Exception as error:
            results.append(_failure(error, item))
        return results

    threads = photo_threads()
    with closing(map_ahead(photo, inputs, threads, ahead=16 * threads)) as outcomes:
        for number, outcome in enumerate(outcomes):
            if not isinstance(outcome, str):
                yield from (Step(result, number + 1) for result in outcome)
                continue
            try:
                with closing(_video(outcome, analyzer, annotations)) as frames:
                    yield from (Step(frame, number + share) for frame, share in frames)
            except Exception as error:
                yield Step(_failure(error, outcome), number + 1)


def _failure(error: Exception, path: str) -> MienError:
    """The error as one of this input, so that nothing in one file can end the whole job."""
    if isinstance(error, MienError):
        return (
            error
            if error.source in (path, redacted(path))
            else MienError(f"Its copy failed. {error}", path)
        )
    if isinstance(error, MemoryError):
        return MienError("There is not enough memory for it. Scale it down first.", path)
    return MienError(f"It could not be analysed ({error!r}). Convert it to JPEG or MP4.", path)


def _photo(path: str, analyzer: Analyzer, annotations: "Annotations | None") -> Iterator[Frame]:
    picture = read_photo(path)
    frame = analyzer.still(Moment(0, None, picture), path)
    yield frame
    if annotations:
        from mien.outputs.annotated_photo import write_photo

        target = annotations.targets[path]
        with whole_file(target, annotations.overwrite) as file:
            write_photo(file, target, picture, frame.faces, annotations.landmarks)


def _video(
    path: str, analyzer: Analyzer, annotations: "Annotations | None"
) -> Generator[tuple[Frame, float], None, None]:
    """Each analysed frame, and the share of the video that it completes."""
    from mien.media.video import Video

    damage = None
    with ExitStack() as stack:
        video, copy = stack.enter_context(Video(path)), None
        faces: list[Face] = []
        results = stack.enter_context(closing(analyzer.moving(video, path)))
        try:
            for moment, frame in results:
                if frame:
                    faces = frame.faces
                    yield frame, min((frame.time or 0) / (video.duration or float("inf")), 1)
                if annotations and not copy:
                    from mien.outputs.annotated_video import AnnotatedVideo

                    target = annotations.targets[path]
                    file = stack.enter_context(whole_file(target, annotations.overwrite))
                    copy = stack.enter_context(
                        AnnotatedVideo(file, target, video, annotations.landmarks)
                    )
                if copy:
                    copy.add(moment, faces)
        except MienError as error:
            damage = error  # the copy, like the table, keeps what came before
    if damage:
        raise damage
