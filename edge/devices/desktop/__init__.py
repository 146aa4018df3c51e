"""A desktop as a device: each program is an app, and only the window in front is seen."""
