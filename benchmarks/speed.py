"""Print mien's speed and memory beside the fastest rival's, each as a whole process on every core.

The exit status is 1 if mien is under five times as fast, or its memory grows with a video's length.
It runs on Linux and macOS.
"""

import argparse
import io
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import av
from PIL import Image

from mien.threads import core_count
from training.datasets import data_folder, read_scenes, scene_files

LEAST_SPEEDUP, MOST_GROWTH = 5, 1.1


def make_portraits(folder: Path, count: int) -> None:
    """Photos of one large face, cut to head and shoulders at 600 x 800."""
    folder.mkdir()
    scenes = [s for s in read_scenes() if len(s.sure) == 1 and s.sizes[0].imag > 110][:count]
    photos = islice(cycle(zip(scenes, scene_files(scenes), strict=True)), count)
    for i, (scene, data) in enumerate(photos):
        x, y, unit = scene.centres[0].real, scene.centres[0].imag, scene.sizes[0].imag
        box = x - 0.9 * unit, y - 1.1 * unit, x + 0.9 * unit, y + 1.3 * unit
        photo = Image.open(io.BytesIO(data)).convert("RGB").crop(box)
        photo.resize((600, 800), Image.Resampling.LANCZOS).save(folder / f"{i}.jpg", quality=92)


def repeat_clip(name: str, path: Path, seconds: float) -> None:
    """The clip's own packets, again and again, so that it costs as much to decode as it did."""
    with av.open(data_folder("clips") / name) as source, av.open(path, "w") as output:
        video = source.streams.video[0]
        copy = output.add_stream_from_template(video)
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in source.demux(video) if p.size]
        for i in range(round(seconds * video.average_rate)):
            lap, (data, pts, dts, key) = i // len(packets), packets[i % len(packets)]
            packet = av.Packet(data)
            packet.pts, packet.dts = pts + lap * video.duration, dts + lap * video.duration
            packet.is_keyframe, packet.time_base, packet.stream = key, video.time_base, copy
            output.mux(packet)


def measure(*command: object) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    # A process begins with its parent's peak, so a small one stands between.
    wrapper = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", wrapper, *map(str, command)],
        env=os.environ | {"PEER_THREADS": str(core_count())},
    )
    seconds, peak = map(float, printed.split())
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "peer", nargs="+", help="the rival's command, before `photos|video INPUT OUT.csv`"
    )
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run of each is shown")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        make_portraits(work / "one", 1)
        make_portraits(work / "many", 1000)
        repeat_clip("expressions.mp4", work / "minute.mp4", 60)
        repeat_clip("expressions.mp4", work / "ten.mp4", 600)
        repeat_clip("talking_1080p.mp4", work / "large.mp4", 10)
        mien = [sys.executable, "-m", "mien", "analyze", "-o", work / "mien.csv", "--overwrite"]
        loop = "import mien, sys, glob; [mien.analyze(p) for p in glob.glob(sys.argv[1] + '/*')]"
        stream = "import mien, sys; sum(len(frame.faces) for frame in mien.stream(sys.argv[1]))"
        jobs = [
            ("1,000 portraits of 600 x 800", "photos", "many", loop, LEAST_SPEEDUP),
            ("A minute of 360p, every frame", "video", "minute.mp4", stream, LEAST_SPEEDUP),
            ("Ten seconds of 1080p", "video", "large.mp4", stream, LEAST_SPEEDUP),
            ("One portrait, from a cold start", "photos", "one", loop, 0),
        ]
        print(
            "| Work | Rival | `mien analyze` | Times as fast | Python API | Memory: rival, mien |"
        )
        print("|---|---|---|---|---|---|")
        passed, peaks = True, {}
        for title, mode, source, program, least in jobs:
            commands = [
                [*options.peer, mode, work / source, work / "peer.csv"],
                [*mien, work / source],
                [sys.executable, "-c", program, work / source],
            ]
            runs = [[measure(*command) for command in commands] for _ in range(options.repeats)]
            rival, ours, api = map(min, zip(*runs, strict=True))
            passed &= rival[0] / ours[0] >= least
            peaks[source] = ours[1]
            times = (
                f"{rival[0]:.2f} s | {ours[0]:.2f} s | {rival[0] / ours[0]:.1f} | {api[0]:.2f} s"
            )
            print(f"| {title} | {times} | {rival[1]:.0f} MB, {ours[1]:.0f} MB |", flush=True)
        seconds, peak = measure(*mien, work / "ten.mp4")
        print(f"| Ten minutes of 360p | | {seconds:.2f} s | | | not run, {peak:.0f} MB |")
    sys.exit(not (passed and peak <= MOST_GROWTH * peaks["minute.mp4"]))


if __name__ == "__main__":
    main()
