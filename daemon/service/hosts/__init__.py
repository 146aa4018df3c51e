"""The daemon's host, and the process that is one."""
