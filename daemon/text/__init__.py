"""Words and typed values, for every part that compares or finds them."""
