"""Models that are shown the screen's picture, each in its own dialect."""
