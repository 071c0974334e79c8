"""What every reader offers, and how it says that an answer cannot be read."""

from typing import Any, Protocol, TypeAlias

Answer: TypeAlias = tuple[Any, ...]
"""The numbers that were read from what a method returned."""


class Unreadable(Exception):
    """What a method returned is no answer, or could mean two things.

    Parameters
    ----------
    message
        Completes the sentence "The estimator ...".
    wrapper
        An expression in ``{call}`` that would make a readable answer of it.

    Examples
    --------
    >>> Unreadable("returns a list in place of a set", "set({call})").wrapper
    'set({call})'
    """

    def __init__(self, message: str, wrapper: str = "") -> None:
        super().__init__(message)
        self.wrapper = wrapper


class WrongShape(Unreadable):
    """It holds too many numbers, or too few."""

    @classmethod
    def of(cls, found: str, wrapper: str = "") -> "WrongShape":
        return cls(f"returns the wrong shape: {found}", wrapper)

    def hinted(self, size: int | None, for_each_step: str = "") -> "WrongShape":
        """The same, with the likely reason for a stream or for a batch."""
        if for_each_step:
            hint = f"A stream needs one {for_each_step} for each step, on the last axis"
            return WrongShape(f"{self}. {hint}")
        if size is not None:
            return WrongShape(f"{self}, so it may mix up its axes", self.wrapper)
        return self


class Reader(Protocol):
    """Turns what one method returns into numbers."""

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of an answer's parts."""

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        """Copy numbers from what the method returned, or raise ``Unreadable``.

        ``size`` is None for one dataset. For a batch it is the length of the first axis of the
        truth, and of each part of the answer.
        """

    def follows_level(self, returned: Any) -> bool:
        """Whether ``read`` can take an answer at any level from it, as from a fit or a p-value."""
