"""Where runs and routines meet: picking one, following it, and learning from what was done."""
