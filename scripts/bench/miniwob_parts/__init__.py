"""The parts of scripts/bench/miniwob."""
