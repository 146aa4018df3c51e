"""Things with a screen that can be operated."""
