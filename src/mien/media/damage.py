"""Notice damage to a video that FFmpeg passes over in silence.

FFmpeg takes the end of a truncated file for the end of the video, and steps over broken parts of
a Matroska or Ogg file. Either would give a table that looks whole and is not.
"""

import os
import zlib
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer

from mien.media.files import transport_packet

_SEGMENT = b"\x18\x53\x80\x67"
_ASF, _ASF_FILE_PROPERTIES = bytes.fromhex("3026b2758e66cf11"), bytes.fromhex("a1dcab8c47a9cf11")
_BLANK = bytes(12)
_MIRRORED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def is_truncated(file: BinaryIO) -> bool:
    """Whether the file is shorter than its own structure says."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(4096)
    if head.startswith(b"\x1a\x45\xdf\xa3"):
        return _matroska_length(head[:128]) > size
    if head.startswith(_ASF):
        return _asf_length(head) > size
    if packet := transport_packet(head):
        return size % packet > 0
    return _lacks_a_part(file, size)


def _lacks_a_part(file: BinaryIO, size: int) -> bool:
    """Of an MP4, MOV or AVI, whose parts each begin with their length."""
    position = 0
    while position + 8 <= size:
        file.seek(position)
        head = file.read(16)
        if head[:4] == b"RIFF":
            length = 8 + int.from_bytes(head[4:8], "little")
            essential = length < 2**32  # all ones while a recording's length is not known
        else:
            length = int.from_bytes(head[:4])
            length = int.from_bytes(head[8:16]) if length == 1 else length
            essential = head[4:8] in (b"mdat", b"moof", b"moov")
        if length < 8 or position + length > size:
            return essential and length >= 8
        position += length
    return False


def _matroska_length(head: bytes) -> int:
    """Where the file's one segment ends, or 0 if that was not known when it was written."""
    start = head.find(_SEGMENT) + 4
    if not 4 <= start < len(head):
        return 0
    width = 9 - head[start].bit_length()
    unknown = 2 ** (7 * width) - 1
    length = int.from_bytes(head[start : start + width]) & unknown
    return 0 if length == unknown else start + width + length


def _asf_length(head: bytes) -> int:
    """The size that a WMV states, or 0 if it was a broadcast, whose size is not known."""
    properties = head.partition(_ASF_FILE_PROPERTIES)[2]
    if len(properties) <= 80 or properties[80] & 1:
        return 0
    return int.from_bytes(properties[32:40], "little")


def has_blank(packet: "av.Packet[Any]") -> bool:
    """Whether a picture of H.264 or HEVC holds a run of zeros, as a bad disk or download leaves.

    Those formats never put three in a row inside a unit, but FFmpeg decodes them without a word.
    """
    codec = packet.stream.codec_context
    if codec.name not in ("h264", "hevc") or _BLANK not in (data := bytes(packet)):
        return False
    header, units, start = codec.extradata or b"", [], 0
    if header.startswith(b"\1") and len(header) > 22:  # each unit follows its length
        width = 1 + (header[4 if codec.name == "h264" else 21] & 3)
        while start < len(data):
            length = int.from_bytes(data[start : (start := start + width)])
            units.append(data[start : (start := start + length)])
    else:
        units = data.split(b"\0\0\1")
    # Zeros may follow a unit, and cameras put what they like in units other than pictures.
    return any(
        _BLANK in unit.rstrip(b"\0")
        for unit in units
        if unit and (unit[0] & 31 in (1, 5) if codec.name == "h264" else unit[0] < 64)
    )


def gaps_in(file: BinaryIO, video: av.VideoStream) -> "MatroskaGaps | OggGaps | None":
    """What is to be shown each packet, if the container is one that FFmpeg skips parts of."""
    name = video.container.format.name
    return MatroskaGaps(video) if "matroska" in name else OggGaps(file) if name == "ogg" else None


class OggGaps:
    """Each page of an Ogg file has a checksum, and the last says that it is the last."""

    def __init__(self, file: BinaryIO) -> None:
        self._sound_until, ended = file.seek(0), False
        while (head := file.read(27)).startswith(b"OggS") and len(head) == 27:
            lengths = file.read(head[26])
            page = head[:22] + bytes(4) + head[26:] + lengths + file.read(sum(lengths))
            # It is zlib's checksum with the bits in the other order, and neither end inverted.
            checksum = zlib.crc32(page.translate(_MIRRORED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
            if checksum.to_bytes(4).translate(_MIRRORED_BITS) != head[22:26]:
                ended = False
                break
            self._sound_until, ended = file.tell(), bool(head[5] & 4)
        self._whole = ended

    def skipped_to(self, packet: "av.Packet[Any]") -> bool:
        """The empty packets that follow the last have no position."""
        return not self._whole and (packet.pos is None or packet.pos >= self._sound_until)


class MatroskaGaps:
    """Watches every stream's packets for a leap in both the file and the video's time.

    Either alone is normal: files hold padding, and frame rates vary.
    """

    def __init__(self, video: av.VideoStream) -> None:
        self._video = video
        self._block = -1  # where the last packet's block began
        self._end: int | None = None
        self._skipped = False
        self._latest: int | None = None
        self._reached, self._key_frames = 0.0, 0  # seconds, in any stream

    def skipped_to(self, packet: "av.Packet[Any]") -> bool:
        if packet.pos is None or packet.pts is None:
            return not packet.size and self._ended_early()
        ticks = packet.pts + (packet.duration or 0)
        self._reached = max(self._reached, ticks * float(packet.time_base or 0))
        # Small packets share a block, and so a position.
        if packet.pos != self._block or self._end is None:
            self._skipped |= self._end is not None and packet.pos - self._end > 256
            self._block = self._end = packet.pos
        self._end += packet.size
        if packet.has_sidedata("matroska_block_additional"):  # transparency, of unknown length
            self._end = None
        if packet.stream_index != self._video.index:
            return False
        self._key_frames += packet.is_keyframe
        leap = 0 if self._latest is None else packet.pts - self._latest
        skipped, self._skipped = self._skipped, False
        self._latest = max(packet.pts, self._latest or 0)
        return skipped and leap > 1.5 * (packet.duration or 0)

    def _ended_early(self) -> bool:
        container = cast(InputContainer, self._video.container)
        size, tags_and_index = container.size or 0, 1024 + 64 * self._key_frames
        unread = size - (self._end or size) - tags_and_index
        return unread > 0 and (container.duration or 0) / av.time_base - self._reached > 0.1
