"""Forgetting a period, and masking a secret that was named late, in every file that sideclaw made."""
