"""Chromium as a device: each site is an app."""
