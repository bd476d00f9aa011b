"""What mien raises for bad input."""


class MienError(Exception):
    """Something that the user can put right. `problem` gives the cause and the remedy."""

    def __init__(self, problem: str, source: str | None = None) -> None:
        super().__init__(problem, source)
        self.problem, self.source = problem, source

    def __str__(self) -> str:
        return f"{self.source}: {self.problem}" if self.source else self.problem


class UsageError(MienError):
    """The fault is in what was asked for, not in an input's content."""
