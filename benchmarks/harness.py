"""What the benchmarks share: their inputs, their timing, and their tables. For Linux and macOS."""

import io
import math
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import av
import psutil
from PIL import Image

from mien.threads import core_count
from training.datasets import data_folder, read_scenes, scene_files

MIEN = [sys.executable, "-m", "mien"]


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
    """Seconds, and the peak megabytes of the process with all of its children."""
    peak, start = 0, time.perf_counter()
    environment = os.environ | {"PEER_THREADS": str(core_count())}
    with subprocess.Popen(
        [*map(str, command)], stdout=subprocess.DEVNULL, env=environment
    ) as process:
        finished, parent = threading.Event(), psutil.Process(process.pid)

        def watch() -> None:
            nonlocal peak
            while not finished.wait(0.1):
                with suppress(psutil.Error):
                    family = parent, *parent.children(recursive=True)
                    peak = max(peak, sum(member.memory_info().rss for member in family))

        threading.Thread(target=watch).start()
        status = process.wait()
        seconds = time.perf_counter() - start
        finished.set()
    if status:
        raise SystemExit(f"{command} failed with status {status}")
    return seconds, peak / 2**20


class Goals:
    """Prints a table of figures beside their goals, and remembers whether any fell short."""

    def __init__(self) -> None:
        self.missed = False
        print("| What | Figure | Goal |\n|---|---|---|")

    def add(
        self, what: str, figure: float, form: str, least: float = -math.inf, most: float = math.inf
    ) -> None:
        goal = f"≥ {form.format(least)}" if least > -math.inf else f"≤ {form.format(most)}"
        met = least <= figure <= most
        goal = "" if (least, most) == (-math.inf, math.inf) else goal + " (missed)" * (not met)
        self.missed |= not met
        print(f"| {what} | {form.format(figure)} | {goal} |", flush=True)
