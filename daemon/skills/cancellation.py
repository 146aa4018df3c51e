"""How work ends when the person stops it."""

from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.models.errors import Code as ModelCode
from sideclaw.models.errors import ModelError


def stopped_by_person() -> DaemonError:
    """The error to raise on finding that a run was cancelled."""
    return DaemonError(Code.CANCELLED, "The person stopped it.")


def reraise_if_cancelled(error: Exception) -> None:
    """Call this before going on without a model that failed. A cancelled call is no failure, and has no fallback."""
    if isinstance(error, ModelError) and error.code is ModelCode.CANCELLED:
        raise error
