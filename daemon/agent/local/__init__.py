"""Decides a step on this machine: a ranker, and a small model where the ranker is unsure."""
