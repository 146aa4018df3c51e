"""The device side of adb: its packets, its services and a shell."""
