"""Users' text, made safe to write."""


def printable(text: str) -> str:
    """Text that UTF-8 can hold: a file name's undecodable bytes become escapes."""
    return text.encode(errors="backslashreplace").decode()


def harmless(text: str) -> str:
    """Text for a terminal, which would obey the control characters in a file's name."""
    return "".join(
        repr(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" else c for c in printable(text)
    )
