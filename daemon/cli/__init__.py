"""The `sideclaw` command: one thin module for each group of commands."""
