"""Print what `mien analyze --annotate` costs on video, against decoding and encoding alone."""

import argparse
import math
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import MIEN, Goals
from benchmarks.inputs import clip, repeat_clip
from benchmarks.speed import race
from mien.outputs.annotated_video import H264

TRANSCODE = """
import av, sys
with av.open(sys.argv[1]) as source, av.open(sys.argv[2], "w") as output:
    video = source.streams.video[0]
    copy = output.add_stream(ENCODER, video.average_rate, OPTIONS)
    decoder, encoder = video.codec_context, copy.codec_context
    encoder.width, encoder.height = decoder.width, decoder.height
    decoder.thread_type = encoder.thread_type = "AUTO"
    for frame in source.decode(video):
        frame.pict_type = 0
        output.mux(copy.encode(frame))
    output.mux(copy.encode(None))
"""
CLIPS = {"360p": "expressions.mp4", "1080p": "talking_1080p.mp4"}
# The goal is set against x264's usual quick setting. mien's own, of the same PSNR, is quicker.
ENCODERS = {
    "x264's `veryfast`": (("libx264", {"preset": "veryfast", "crf": "20"}), 1.3),
    "mien's settings": (H264, math.inf),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=float, default=60, help="of each video, in seconds")
    parser.add_argument("--seconds", type=float, default=20, help="to repeat a quicker command for")
    options, goals = parser.parse_args(), Goals()
    scripts = [f"ENCODER, OPTIONS = {encoder!r}{TRANSCODE}" for encoder, _ in ENCODERS.values()]
    with tempfile.TemporaryDirectory() as name:
        table, copy = Path(name, "out.csv"), Path(name, "copy.mp4")
        for size, original in CLIPS.items():
            source = repeat_clip(clip(original), Path(name, original), options.length)
            ours = [*MIEN, "analyze", source, "-o", table, "--annotate", copy, "--overwrite"]
            others = [[sys.executable, "-c", script, source, copy] for script in scripts]
            (taken, _), *alone = race([ours, *others], options.seconds)
            for (title, (_, goal)), (seconds, _) in zip(ENCODERS.items(), alone, strict=True):
                what = f"`--annotate` on {size}, against decoding and encoding at {title}"
                detail = f"{taken:.2f} s; {seconds:.2f} s"
                goals.add(what, taken / seconds, "{:.2f}×", most=goal, detail=detail)
    sys.exit(goals.missed)


if __name__ == "__main__":
    main()
