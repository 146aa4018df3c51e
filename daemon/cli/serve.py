"""`sideclaw serve`."""

from sideclaw.daemon.cli.output import Json, show


def serve(json: Json = False) -> None:
    """Run the daemon in the foreground, until SIGTERM or Ctrl-C."""
    from sideclaw.daemon.service.lifecycle import run_daemon

    run_daemon(on_ready=lambda address: show({"socket": str(address.requests)}, json, ""))
