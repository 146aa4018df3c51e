"""Deciders that ask a large model: the host from the screen's elements, a vision model from its picture."""
