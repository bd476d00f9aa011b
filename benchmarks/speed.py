"""Print mien's speed and memory beside the fastest rival's, each as a whole process on every core.

The exit status is 1 if mien is under five times as fast, or its memory grows with a video's length.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import MIEN, make_portraits, measure, repeat_clip

LEAST_SPEEDUP, MOST_GROWTH = 5, 1.1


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
        mien = [*MIEN, "analyze", "-o", work / "mien.csv", "--overwrite"]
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
