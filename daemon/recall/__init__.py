"""Indexing keyframes, and answering questions about them."""
