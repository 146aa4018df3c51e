"""The web page, its JSON API, and a run as one HTML file. All are clients of the socket."""
