"""Hash, encoder, change gate. Pure: pixels, times and opaque frames in; verdicts out."""
