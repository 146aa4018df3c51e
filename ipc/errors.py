"""Failures that cross the socket."""


class SideclawError(Exception):
    """A request was refused or could not be made. `code` is stable; the message names the cause and the fix."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class NoDaemonError(SideclawError):
    """No daemon is listening, or it did not answer before the deadline."""
