import io

import av
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mien
from mien import MienError
from mien.media.damage import OggGaps, is_truncated
from mien.media.video import Video
from tests.making import walk, write_video
from tests.spoiling import spoiled

FRAMES = 40
KINDS = {
    "a.mp4": {"options": {"movflags": "faststart"}},
    "a.mkv": {"sound": "aac"},
    "a.avi": {"codec": "mpeg4"},
    "a.wmv": {"codec": "wmv2"},
    "a.ts": {},
    "a.m2ts": {},
    "a.ogv": {"codec": "libvpx", "sound": "libopus"},
}


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder, pictures = tmp_path_factory.mktemp("videos"), [p.reduce(2) for p in walk(FRAMES)]
    return {name: write_video(folder / name, pictures, **more) for name, more in KINDS.items()}


def read(path, data):
    """The frames' times, and the error that ended them."""
    (copy := path.with_stem("copy")).write_bytes(data)
    times = []
    try:
        with Video(str(copy)) as video:
            times.extend(moment.time for moment in video)
    except MienError as error:
        return times, error.problem
    return times, None


@pytest.mark.parametrize("name", KINDS)
def test_a_sound_video_gives_every_frame_and_no_error(videos, name):
    times, problem = read(videos[name], videos[name].read_bytes())
    assert (len(times), problem) == (FRAMES, None)


@pytest.mark.parametrize("name", KINDS)
@settings(max_examples=8)
@given(st.floats(0.05, 0.9))
def test_a_video_that_is_cut_anywhere_ends_in_an_error(videos, name, share):
    whole = videos[name].read_bytes()
    # At an odd length, since a transport stream that is cut between two packets is whole.
    assert read(videos[name], whole[: int(len(whole) * share) | 1])[1]


@given(st.floats(0.1, 0.99), st.integers(0, 7))
def test_one_wrong_bit_in_an_ogg_file_is_noticed_and_no_frame_is_skipped(videos, share, bit):
    data = bytearray(videos["a.ogv"].read_bytes())
    data[int(len(data) * share)] ^= 1 << bit
    times, problem = read(videos["a.ogv"], data)
    assert "damaged" in problem
    assert times == pytest.approx([i / 25 for i in range(len(times))])


def test_a_matroska_file_whose_end_was_never_filled_in_is_damaged(videos):
    whole = videos["a.mkv"].read_bytes()
    with av.open(videos["a.mkv"]) as container:
        sounds = [packet.pos for packet in container.demux(audio=0)]
    kept = sounds[len(sounds) // 2] + 8  # within the sound, so that no picture is spoilt
    times, problem = read(videos["a.mkv"], whole[:kept].ljust(len(whole), b"\0"))
    assert "damaged" in problem
    assert 0 < len(times) < FRAMES


@given(st.sampled_from(list(KINDS)), st.data())
def test_any_header_gets_an_answer_wherever_the_file_was_left(videos, name, data):
    file = io.BytesIO(data.draw(spoiled(videos[name].read_bytes()[:200])))
    first = is_truncated(file)
    assert OggGaps(file).skipped_to(av.Packet()) or name == "a.ogv"
    assert is_truncated(file) is first


def packets_of(path):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux(video=0) if packet.size]


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_a_run_of_zeros_inside_a_picture_is_damage(tmp_path, name, codec):
    path = write_video(tmp_path / name, walk(3), codec=codec)
    whole, first = path.read_bytes(), packets_of(path)[0]
    assert read(path, whole) == (pytest.approx([0, 0.04, 0.08]), None)
    # In a transport stream, a header may lie across any one place.
    start = max(whole.find(first[at : at + 40]) for at in (-400, -340))
    assert "damaged" in read(path, whole[:start] + bytes(40) + whole[start + 40 :])[1]


def test_frames_keep_their_times_when_the_first_key_frame_is_lost(videos, tmp_path):
    with av.open(videos["a.mkv"]) as source, av.open(tmp_path / "a.mkv", "w") as output:
        copy = output.add_stream_from_template(source.streams.video[0])
        for packet in [*source.demux(video=0)][1:-1]:
            packet.stream = copy
            output.mux(packet)
    with Video(str(tmp_path / "a.mkv")) as video:
        moment = next(iter(video))
    assert (moment.number, moment.time) == (11, pytest.approx(11 / 25))


def test_a_smeared_frame_of_motion_jpeg_is_an_error_after_the_frames_before_it(tmp_path):
    path = write_video(tmp_path / "a.avi", walk(8), codec="mjpeg", pix_fmt="yuvj420p")
    frame, whole = packets_of(path)[5], path.read_bytes()
    start = frame.index(b"\xff\xda") + 20
    path.write_bytes(whole.replace(frame, frame[:start].ljust(len(frame) - 2, b"U") + frame[-2:]))
    frames = []
    with pytest.raises(MienError, match="damaged"):
        frames.extend(mien.stream(path))
    assert [len(frame.faces) for frame in frames] == [1] * 5
