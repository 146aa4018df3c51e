"""The physical world: streams, the gate and devices. Knows no model and no SQL. Internal."""
