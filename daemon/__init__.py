"""The daemon: the only layer that joins edge, models and ipc. Internal."""
