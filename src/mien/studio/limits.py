"""What the server will take on, and how it refuses more."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

PHOTO_BYTES = 32 * 10**6
FRAME_BYTES = 8 * 10**6  # over a WebSocket
VIDEO_BYTES = 2 * 10**9
PIXELS = 64 * 10**6
CONNECTIONS = 256
PHOTOS_AT_ONCE, STREAMS_AT_ONCE, FILES_AT_ONCE = 32, 16, 2
# An upload may hold its place for this many seconds, and one more for each of these many bytes.
PATIENCE, SLOWEST_RATE = 10, 100_000


class Places:
    """A count of what is under way. Only the event loop touches it."""

    def __init__(self, most: int, status: int, refusal: str) -> None:
        self._free, self._status, self._refusal = most, status, refusal

    @contextmanager
    def taken(self) -> Iterator[None]:
        if not self._free:
            raise HTTPException(self._status, self._refusal, {"Retry-After": "1"})
        self._free -= 1
        try:
            yield
        finally:
            self._free += 1


async def body_chunks(request: Request, most: int) -> AsyncGenerator[bytes, None]:
    too_large = HTTPException(413, f"The upload is over the limit of {most // 10**6:,} MB.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    start, size, chunks = asyncio.get_running_loop().time(), 0, request.stream()
    while True:
        try:
            async with asyncio.timeout_at(start + PATIENCE + size / SLOWEST_RATE):
                chunk = await anext(chunks, None)
        except TimeoutError:
            raise HTTPException(408, "The upload is too slow. Send it again.") from None
        except ClientDisconnect:
            raise HTTPException(400, "The upload was cut off. Send it again.") from None
        if chunk is None:
            return
        if (size := size + len(chunk)) > most:
            raise too_large
        yield chunk


async def whole_body(request: Request) -> bytes:
    return b"".join([chunk async for chunk in body_chunks(request, PHOTO_BYTES)])
