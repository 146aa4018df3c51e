"""Deciding a step on this machine: the ranker, and the local model where that is unsure."""
