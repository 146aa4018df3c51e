"""The domains of a local network."""

LOCAL_DOMAINS = (".localhost", ".local", ".home.arpa", ".internal", ".lan", ".home", ".localdomain")
"""Names that mean nothing on the internet (RFC 6761, 6762 and 8375), and those that routers give out."""
