"""What can go wrong with a model. Codes are stable: clients see them."""

from enum import StrEnum, auto


class Code(StrEnum):
    NO_MODEL = auto()
    MODEL_CRASHED = auto()
    MODEL_UNREACHABLE = auto()
    MODEL_REFUSED = auto()
    CONTEXT_OVERFLOW = auto()
    BAD_INPUT = auto()
    BAD_REPLY = auto()
    CANCELLED = auto()


class ModelError(Exception):
    """The message is one line that names the cause and the next step, and holds no key."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code
