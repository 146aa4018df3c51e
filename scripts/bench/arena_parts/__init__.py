"""The parts of scripts/bench/arena."""
