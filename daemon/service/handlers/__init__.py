"""One module for each group of requests: from wire types to the daemon's parts, and back."""
