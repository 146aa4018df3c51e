"""The encrypted channel between daemons and a host: ZeroMQ with CURVE, one connection for each call."""
