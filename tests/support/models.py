"""Fixtures for real and scripted models."""
