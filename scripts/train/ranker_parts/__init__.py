"""The parts of `scripts/train/ranker`."""
