"""From a request to a goal."""
