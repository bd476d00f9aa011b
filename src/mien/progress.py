"""How a long job tells what it is doing."""

from mien.errors import MienError


class Progress:
    """This one keeps quiet."""

    def stage(self, title: str, total: int, done: float = 0) -> None:
        """A part of the job begins, of `total` steps."""

    def advance(self, steps: float = 1) -> None:
        """More of the stage is done."""

    def skip(self, error: MienError) -> None:
        """An input was passed over."""


QUIET = Progress()
