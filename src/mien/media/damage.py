"""Notice damage to a video that FFmpeg passes over in silence.

FFmpeg takes the end of a truncated file for the end of the video, and steps over broken parts of
a Matroska file. Either would give a table that looks whole and is not.
"""

import os
from typing import Any, BinaryIO

import av

_SEGMENT = b"\x18\x53\x80\x67"


def is_truncated(file: BinaryIO) -> bool:
    """Whether an MP4, MOV, Matroska or AVI file is shorter than its own structure says."""
    size = file.seek(0, os.SEEK_END)
    position = 0
    while position + 8 <= size:
        file.seek(position)
        head = file.read(128)
        if head[:4] == b"\x1a\x45\xdf\xa3":
            return _matroska_length(head) > size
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

    def skipped_to(self, packet: "av.Packet[Any]") -> bool:
        if packet.pos is None or packet.pts is None:
            return False
        # Small packets share a block, and so a position.
        if packet.pos != self._block or self._end is None:
            self._skipped |= self._end is not None and packet.pos - self._end > 256
            self._block = self._end = packet.pos
        self._end += packet.size
        if packet.has_sidedata("matroska_block_additional"):  # transparency, of unknown length
            self._end = None
        if packet.stream_index != self._video.index:
            return False
        leap = 0 if self._latest is None else packet.pts - self._latest
        skipped, self._skipped = self._skipped, False
        self._latest = max(packet.pts, self._latest or 0)
        return skipped and leap > 1.5 * (packet.duration or 0)
