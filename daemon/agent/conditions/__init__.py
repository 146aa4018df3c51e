"""Judges whether a condition in plain words holds in a picture, and when that makes an event."""
