"""Says, from evidence, whether an intent is met."""
