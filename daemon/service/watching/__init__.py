"""Watching: a thread for each source, and the keyframes that they store. PyAV is imported when one starts."""
