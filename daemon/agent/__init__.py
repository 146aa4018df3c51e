"""Carrying out a request on a device."""
