"""Times as people write them: 83.5, 83,5, 1:23.5 or 0:01:23.5."""

import math
import re
from collections.abc import Iterable

from mien.sheets import HOURS_AND_MINUTES

_CLOCK = re.compile(r"(?:(\d+):(?=\d\d?:))?(\d+):([0-5]?\d(?:\.\d*)?)")
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_AS_SECONDS = "Write it in seconds, as 83.5, or as 1:23.5."


class TimeReader:
    """For the times of one file, which are all needed to tell how it writes them.

    Calling it gives seconds, or raises ValueError with the cause.
    """

    def __init__(self, texts: Iterable[str], separator: str | None = None) -> None:
        texts = [text for text in texts if text]
        sure = any(re.search(r"(^-?0|:\d+),\d|,(\d\d?|\d{4,})$", text) for text in texts)
        self._decimal_comma = sure or (separator == ";" and any("," in text for text in texts))
        clocks = [text for text in texts if ":" in text and re.search("[1-9]", text)]
        self._all_whole_minutes = all(re.fullmatch(r"\d+:\d\d:00", text) for text in clocks)

    def __call__(self, text: str) -> float:
        shown = repr(text.removesuffix(HOURS_AND_MINUTES))
        whole_minutes = self._all_whole_minutes and re.fullmatch(r"\d+:\d\d:00", text)
        if (text.endswith(HOURS_AND_MINUTES) or whole_minutes) and re.search("[1-9]", text):
            raise ValueError(
                f"{shown} is ambiguous: Excel stores a typed 1:23 as 83 minutes. {_AS_SECONDS}"
            )
        plain = re.sub(r"\s*(s|secs?|seconds?)$", "", text.removesuffix(HOURS_AND_MINUTES).lower())
        sign = -1 if plain.startswith(("-", "\N{MINUS SIGN}")) else 1
        plain = plain.lstrip("+-\N{MINUS SIGN}")
        thousands = re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}", plain)
        if thousands and (thousands[1] == ".") == self._decimal_comma:
            raise ValueError(
                f"{shown} is ambiguous: {thousands[1]!r} may part thousands. {_AS_SECONDS}"
            )
        plain = plain.replace(",", ".")
        if clock := _CLOCK.fullmatch(plain):
            return sign * (3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3]))
        if _NUMBER.fullmatch(plain) and math.isfinite(float(plain)):
            return sign * float(plain)
        raise ValueError(f"{shown} is not a time from the recording's start. {_AS_SECONDS}")
