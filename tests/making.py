"""Photos and videos for the tests, made from the example photos."""

import io
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

from mien import Model

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
ASTRONAUT = Image.open(EXAMPLES / "astronaut.jpg").copy()
ADMIRAL = Image.open(EXAMPLES / "admiral.jpg").copy()
CAT = Image.open(EXAMPLES / "cat.jpg").copy()
# The networks that earlier releases bundled.
OLD_MODELS = {
    release: Model.of_networks(Model.load(ROOT / f"tests/fixtures/{release}/fusion.mien").networks)
    for release in ("0.3.0", "0.4.0")
}
OLD_MODEL = OLD_MODELS["0.3.0"]  # with no action units and no learned appearance
ASTRONAUT_BOX = (178, 60, 94, 118)
# Head and shoulders, with each face in the same place and of the same size.
HEADS = {
    "astronaut": ASTRONAUT.resize((120, 140), box=(122, 0, 328, 240)),
    "admiral": ADMIRAL.resize((120, 140), box=(75, 10, 445, 442)),
}


def _pasted(head, other, ellipse):
    mask = Image.new("L", head.size)
    ImageDraw.Draw(mask).ellipse(ellipse, 255)
    return Image.composite(other, head, mask.filter(ImageFilter.GaussianBlur(1.5)))


# The astronaut with the admiral's lips, so that one person can rest and then smile.
_SKIN = Image.new("RGB", (120, 140), HEADS["astronaut"].getpixel((45, 68)))
_LIPS = ImageEnhance.Color(HEADS["admiral"].rotate(0, translate=(-3, -5))).enhance(0.5)
HEADS["unsmiling"] = _pasted(
    _pasted(HEADS["astronaut"], _SKIN, (39, 73, 81, 95)),
    ImageEnhance.Brightness(_LIPS).enhance(1.15),
    (48, 78, 72, 89),
)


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
        stream.codec_context.width, stream.codec_context.height = pictures[0].size
        stream.codec_context.pix_fmt, stream.codec_context.bit_rate = pix_fmt, 1_500_000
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
            frame = frame.reformat(format=pix_fmt, dst_color_range=stream.codec_context.color_range)
            frame.pts, frame.time_base = round(times[i] * 1000) if times else i, tick
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def walk(count=25):
    """The astronaut, moving two pixels to the right in each frame."""
    return [scene(astronaut=(20 + 2 * i, 50)) for i in range(count)]


def pose(name, seed):
    """A made-up class of picture, in a random place, size and light."""
    rng = np.random.default_rng([seed, *name.encode()])
    head = (HEADS["admiral"] if name == "serious" else HEADS["astronaut"]).copy()
    if name == "shaded":
        ImageDraw.Draw(head).rectangle((41, 54, 80, 64), (70, 60, 60))
    head = head.rotate(rng.uniform(-8, 8), Image.Resampling.BICUBIC, translate=(seed % 5, seed % 3))
    size = np.multiply(head.size, rng.uniform(0.8, 1.3)).astype(int).tolist()
    return ImageEnhance.Brightness(head.resize(size)).enhance(rng.uniform(0.6, 1.1))


def write_classes(folder, names=("serious", "shaded", "smiling"), seeds=range(6)):
    for name in names:
        (folder / name).mkdir(parents=True)
        for seed in seeds:
            pose(name, seed).save(folder / name / f"{seed}.png", compress_level=1)
    return folder


def write_labels(folder, people=3):
    """A labels.csv for the class folders, with made-up subjects."""
    rows = [
        f"{file.parent.name}/{file.name},{file.parent.name},p{int(file.stem) % people}"
        for file in sorted(folder.glob("*/*.png"))
    ]
    (folder / "labels.csv").write_text("\n".join(["file,label,subject", *rows]), "utf-8")
    return folder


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


def encoded(image, kind="JPEG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()
