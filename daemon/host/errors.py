"""Failures after which it is certain that nothing left the machine."""

from sideclaw.models.errors import ModelError


class NotSentError(ModelError):
    """The prompt was not sent, so it is not counted."""


class WithheldError(NotSentError):
    """The prompt shows what the endpoint may not see. Asking again will not help."""
