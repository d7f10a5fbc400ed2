"""What the pipeline needs of a model, and the ways in which one fails."""

from typing import Protocol

from contexts.errors import UserError


class ModelError(UserError):
    """A call gave no usable answer."""


class Unavailable(ModelError):
    """The model refused or is down, so further calls now would fail too."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        # The seconds for which the server asked to be left alone.
        self.retry_after = retry_after


class TooLong(ModelError):
    """The prompt did not fit the model's context. About `size` characters would."""

    def __init__(self, size: int) -> None:
        super().__init__("its context is too small. Give it one of at least 4,096 tokens.")
        self.size = size


class Model(Protocol):
    @property
    def name(self) -> str:
        """Who gets the text, for the user to read."""

    @property
    def at_once(self) -> int:
        """How many calls it takes at the same time."""

    def ask(self, instructions: str, material: str) -> str:
        """The model's text. It runs in a thread, and must not use the database."""

    def close(self) -> None:
        """Abandon the calls that are under way."""
