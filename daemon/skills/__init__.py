"""Routines, their contracts and the app map: how they are learned, matched, replayed and kept."""
