"""Connections that are checked before a login goes over them, and the relays on loopback from which FFmpeg reads.

FFmpeg cannot pin a certificate. It also passes no TLS option on to a playlist's segments, takes an RTSP login along to
wherever it is redirected, and sends all HTTP to `http_proxy`. So a relay makes each connection, checks it, and logs in
over that same connection.
"""
