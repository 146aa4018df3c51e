"""Fixtures for a private adb server and the practice phone."""
