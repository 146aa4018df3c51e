"""Tools that need no screen. The host chooses them, and they run in the daemon."""
