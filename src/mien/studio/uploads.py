"""A photo's bytes, from each of the ways in which a client may send them."""

import base64

from fastapi import HTTPException, Request
from pydantic import ValidationError
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from mien.errors import MienError
from mien.studio import limits
from mien.studio.context import Context
from mien.studio.schemas import Encoded
from mien.wording import printable


def from_json(text: str | bytes) -> bytes:
    try:
        image = Encoded.model_validate_json(text).image
        if image.startswith("data:"):
            image = image.partition(",")[2]
        # Line breaks, the URL-safe alphabet and missing padding are all common.
        image = "".join(image.split()).rstrip("=")
        return base64.b64decode(image + "=" * (-len(image) % 4), b"-_", validate=True)
    except ValidationError as error:
        raise MienError(f'Send {{"image": "BASE64"}}. {error.errors()[0]["msg"]}.') from None
    except ValueError:
        raise MienError(
            "image is not base64. Send the photo's bytes, never a path or URL."
        ) from None


async def uploaded_photo(request: Request, context: Context) -> tuple[bytes, str | None]:
    """The bytes, and the file's name if one came with them."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == "multipart/form-data":
        return await _from_form(request)
    if kind == "application/json":
        return await context.work(from_json, await limits.whole_body(request)), None
    if kind == "application/octet-stream" or kind.startswith("image/"):
        return await limits.whole_body(request), None
    raise HTTPException(
        415, "Send multipart/form-data with a field `file`, JSON with a base64 `image`, or image/*."
    )


async def _from_form(request: Request) -> tuple[bytes, str | None]:
    chunks = limits.body_chunks(request, limits.PHOTO_BYTES)
    parser = MultiPartParser(request.headers, chunks, max_files=1, max_fields=16)
    parser.spool_max_size = limits.PHOTO_BYTES  # so that no face touches the disk
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise MienError(f"The form is malformed. {printable(str(error))[:200]}") from None
    try:
        if not isinstance(file := form.get("file"), UploadFile):
            raise MienError("The form has no file in a field named `file`.")
        if others := set(form) - {"file"}:
            raise MienError(f"Options go in the query, as in ?{printable(min(others))[:40]}=...")
        return await file.read(), printable(file.filename or "") or None
    finally:
        await form.close()
