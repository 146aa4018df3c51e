"""Requests that take several subtasks: planning them, carrying values between them, and keeping the plan."""
