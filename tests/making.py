"""Photos and videos for the tests, made from the example photos."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
ASTRONAUT = Image.open(EXAMPLES / "astronaut.jpg").copy()
ADMIRAL = Image.open(EXAMPLES / "admiral.jpg").copy()
CAT = Image.open(EXAMPLES / "cat.jpg").copy()
ASTRONAUT_BOX = (178, 60, 94, 118)
# Head and shoulders, with each face in the same place and of the same size.
HEADS = {
    "astronaut": ASTRONAUT.resize((120, 140), box=(122, 0, 328, 240)),
    "admiral": ADMIRAL.resize((120, 140), box=(75, 10, 445, 442)),
}


def scene(backdrop=None, size=(320, 240), **corners):
    """The heads named, each with its top left corner at the place given."""
    picture = backdrop.resize(size) if backdrop else Image.new("RGB", size, (96, 104, 112))
    for name, corner in corners.items():
        picture.paste(HEADS[name], corner)
    return picture


def write_video(
    path,
    pictures,
    rate=25,
    codec="libx264",
    pix_fmt="yuv420p",
    times=None,
    setup=None,
    sound=None,
    **opening,
):
    """`setup` may change the stream first; `sound` is the codec of a 440 Hz tone."""
    with av.open(str(path), "w", **opening) as output:
        tick = Fraction(1, 1000) if times else 1 / Fraction(rate)
        options = {
            "libx264": {"crf": "16", "preset": "veryfast", "g": "12"},
            "libvpx": {"deadline": "realtime", "g": "12"},
        }
        stream = output.add_stream(codec, rate, options.get(codec, {}), time_base=tick)
        stream.width, stream.height = pictures[0].size
        stream.pix_fmt, stream.bit_rate = pix_fmt, 1_500_000
        if setup:
            setup(stream)
        if sound:
            track = output.add_stream(sound, 48_000, layout="mono")
            tone = np.sin(np.arange(48_000 * len(pictures) // rate) * 2 * np.pi * 440 / 48_000) / 2
            samples = av.AudioFrame.from_ndarray(tone[None].astype(np.float32), "flt", "mono")
            samples.sample_rate, samples.pts = 48_000, 0
            output.mux([*track.encode(samples), *track.encode(None)])
        for i, picture in enumerate(pictures):
            frame = av.VideoFrame.from_image(picture)
            frame = frame.reformat(format=pix_fmt, dst_color_range=stream.color_range)
            frame.pts, frame.time_base = round(times[i] * 1000) if times else i, tick
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def walk(count=25):
    """The astronaut, moving two pixels to the right in each frame."""
    return [scene(astronaut=(20 + 2 * i, 50)) for i in range(count)]


def box(face):
    return face.x, face.y, face.w, face.h


def overlap(a, b):
    """Intersection over union of two boxes given as x, y, w, h."""
    sides = [min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]) for i in (0, 1)]
    shared = max(0, sides[0]) * max(0, sides[1])
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def assert_is_the_astronaut(faces, scale=1):
    assert len(faces) == 1
    assert overlap(box(faces[0]), [scale * value for value in ASTRONAUT_BOX]) > 0.8
    assert faces[0].expression == "happy"
