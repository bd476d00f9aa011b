"""Print mien's speed and memory beside the rivals', each as a whole process on every core.

The rivals that it looks for are named zoo, mediapipe and fer; `rivals.py` runs each.
"""

import argparse
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from benchmarks import inputs
from benchmarks.harness import MIEN, Goals, add_rivals, measure
from benchmarks.inputs import clip, repeat_clip, save_photos, save_video

DECODE_VIDEO = """
import av, sys
with av.open(sys.argv[2]) as video:
    video.streams.video[0].codec_context.thread_type = "AUTO"
    for frame in video.decode(video=0): pass
"""
DECODE_PHOTOS = """
import os, sys
from concurrent.futures import ThreadPoolExecutor
from PIL import Image
def decode(entry):
    with Image.open(entry.path) as photo:
        photo.draft("L", (photo.width // 8, photo.height // 8))
        photo.load()
with ThreadPoolExecutor(int(os.environ["PEER_THREADS"])) as pool:
    list(pool.map(decode, os.scandir(sys.argv[2])))
"""
# Each is given the same input as the command line, and may take so many times as long.
PYTHON_API = {
    "360p.mp4": {
        "`mien.stream`": ("for frame in mien.stream(path): pass", 1.3),
        "`Tracker.update` on PyAV's arrays": (
            "import av; tracker = mien.Tracker()\n"
            "for frame in av.open(path).decode(video=0):\n"
            "    tracker.update(frame.to_ndarray(format='rgb24'), frame.time)",
            2,
        ),
    },
    "portraits": {
        "`mien.analyze_many`": ("for frame in mien.analyze_many(os.scandir(path)): pass", 1.3),
    },
}
# The int8 networks gain more from these instructions than the rival's floats do.
VNNI = (cpu := Path("/proc/cpuinfo")).exists() and "vnni" in cpu.read_text()


@dataclass
class Job:
    title: str
    mode: str
    make: Callable[[Path], Path]
    goals: dict[str, float]  # rival -> the least that mien's rate may be, over its


def looped(path: Path, frames: Iterable[Image.Image], seconds: float, **options: str) -> Path:
    return repeat_clip(save_video(path.with_name("once.mp4"), frames, **options), path, seconds)


JOBS = {
    "portraits": Job(
        "1,000 portraits of 600 x 800",
        "photos",
        lambda path: save_photos(path, inputs.portraits((600, 800)), 1000),
        {"zoo": 16 if VNNI else 10},
    ),
    "360p.mp4": Job(
        "A minute of 360p, every frame",
        "video",
        lambda path: repeat_clip(clip("expressions.mp4"), path, 60),
        {"zoo": 20 if VNNI else 10, "mediapipe": 2},
    ),
    "1080p.mp4": Job(
        "A minute of 1080p",
        "video",
        lambda path: repeat_clip(clip("talking_1080p.mp4"), path, 60),
        {"decoding": 0.6},
    ),
    "4k.mp4": Job(
        "Twenty seconds of 4K",
        "video",
        lambda path: looped(
            path,
            inputs.enlarged(clip("talking_1080p.mp4"), (3840, 2160), 25),
            20,
            b="40M",
            maxrate="40M",
            bufsize="10M",
        ),
        {"decoding": 0.6},
    ),
    "phone": Job(
        "300 photos of 12 megapixels",
        "photos",
        lambda path: save_photos(path, inputs.phone_photos(), 300, different=20),
        {"decoding at an eighth": 0.6},
    ),
    "crops": Job(
        "3,000 crops of 48 x 48",
        "crops",
        lambda path: save_photos(path, inputs.crops(), 3000),
        {"fer": 2},
    ),
    "crowd.mp4": Job(
        "Thirty faces: six seconds of 720p",
        "video",
        lambda path: looped(path, inputs.panned(next(inputs.crowds()), 50), 6),
        {"zoo": 12 if VNNI else 8},
    ),
    "crowds": Job(
        "Crowds: 1,000 of WIDER FACE's photos",
        "photos",
        lambda path: save_photos(path, inputs.wider_photos(), 1000),
        {"zoo": 12 if VNNI else 8},
    ),
    "empty.mp4": Job(
        "No face: a minute of 360p",
        "video",
        lambda path: looped(path, inputs.panned(next(inputs.face_free((640, 360))), 100), 60),
        {"zoo": 5},
    ),
    "empty": Job(
        "No face: 1,000 photos of 800 x 600",
        "photos",
        lambda path: save_photos(path, inputs.face_free((800, 600)), 1000),
        {"zoo": 8 if VNNI else 5},
    ),
    "one": Job(
        "One portrait, from a cold start",
        "photos",
        lambda path: save_photos(path, inputs.portraits((600, 800)), 1),
        {"zoo": 1 / 1.25},
    ),
}


def race(commands: list[list[object]], seconds: float) -> list[tuple[float, float]]:
    """Each one's fastest time and its memory. They take turns, each until it has had `seconds`."""
    runs = [[measure(*command)] for command in commands]
    for _ in range(9):
        for command, done in zip(commands, runs, strict=True):
            if sum(taken for taken, _ in done) < seconds:
                done.append(measure(*command))
    return [min(done) for done in runs]


def python(code: str, path: Path) -> list[object]:
    return [sys.executable, "-c", f"import mien, os, sys; path = sys.argv[1]\n{code}", path]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=JOBS, default=[*JOBS])
    add("--seconds", type=float, default=8, help="a quicker command is repeated for this long")
    add("--inputs", type=Path, help="a folder in which to keep the inputs for another run")
    add_rivals(parser)
    options, goals = parser.parse_args(), Goals()
    rivals = {name: shlex.split(command) for name, command in options.rival}
    rivals["decoding"] = [sys.executable, "-c", DECODE_VIDEO]
    rivals["decoding at an eighth"] = [sys.executable, "-c", DECODE_PHOTOS]
    with tempfile.TemporaryDirectory() as name:
        work, table = options.inputs or Path(name), Path(name, "out.csv")
        mien = [*MIEN, "analyze", "-o", table, "--overwrite"]
        for key in options.only:
            job = JOBS[key]
            source = work / key if (work / key).exists() else job.make(work / key)
            names = [rival for rival in job.goals if rival in rivals]
            commands = [[*rivals[rival], job.mode, source, table] for rival in names]
            ours = [*mien, source, *["--crops"] * (job.mode == "crops")]
            calls = PYTHON_API.get(key, {})
            commands += [python(code, source) for code, _ in calls.values()]
            (seconds, peak), *theirs = race([ours, *commands], options.seconds)
            for rival, (taken, _) in zip(names, theirs, strict=False):
                title, detail = f"{job.title}, against {rival}", f"{seconds:.2f} s; {taken:.2f} s"
                goals.add(title, taken / seconds, "{:.2f}×", job.goals[rival], detail=detail)
            for (call, (_, most)), (taken, _) in zip(
                calls.items(), theirs[len(names) :], strict=True
            ):
                title = f"The same by {call}: its time over the command's"
                goals.add(title, taken / seconds, "{:.2f}×", most=most, detail=f"{taken:.2f} s")
            if key == "360p.mp4":
                goals.add("The same: memory", peak, "{:.0f} MB", most=200)
                longer = measure(*mien, repeat_clip(source, Path(name, "ten.mp4"), 600))[1]
                goals.add("Ten minutes: memory, against that", longer / peak, "{:.2f}×", most=1.05)
        goals.add("`mien --help`", race([[*MIEN, "--help"]], 1)[0][0], "{:.2f} s", most=0.15)
    sys.exit(goals.missed)


if __name__ == "__main__":
    main()
