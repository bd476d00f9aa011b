"""Pieces of messages, and users' text made safe to write."""


def printable(text: str) -> str:
    """Text that UTF-8 can hold: a file name's undecodable bytes become escapes."""
    return text.encode(errors="backslashreplace").decode()


def harmless(text: str) -> str:
    """Text for a terminal, which would obey the control characters in a file's name."""
    return "".join(
        repr(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" else c for c in printable(text)
    )


def counted(count: int, noun: str) -> str:
    plural = {"person": "people", "class": "classes"}.get(noun, noun + "s")
    return f"{count:,} {noun if count == 1 else plural}"


def listed(names: list[str], most: int = 8) -> str:
    shown = ", ".join(map(repr, names[:most]))
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown
