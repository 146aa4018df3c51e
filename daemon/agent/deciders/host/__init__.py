"""The host: a large model that is shown the screen's elements."""
