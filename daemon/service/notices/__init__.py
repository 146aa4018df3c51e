"""Reaches the person, through a webhook or a command."""
