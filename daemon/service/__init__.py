"""Start-up, wiring, workers and request handlers."""
