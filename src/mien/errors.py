"""What mien raises for bad input."""

from importlib.util import find_spec


class MienError(Exception):
    """Something that the user can put right. `problem` gives the cause and the remedy."""

    def __init__(self, problem: str, source: str | None = None) -> None:
        super().__init__(problem, source)
        self.problem, self.source = problem, source

    def __str__(self) -> str:
        return f"{self.source}: {self.problem}" if self.source else self.problem


class UsageError(MienError):
    """The fault is in what was asked for, not in an input's content."""


class TooLargeError(MienError):
    """An input is past a stated limit."""


def require(module: str, extra: str, job: str) -> None:
    if not find_spec(module):
        command = f'pip install ".[{extra}]"'
        raise UsageError(f"{job} needs the {extra} extra. In mien's folder, run: {command}")
