"""Android phones, through the adb server."""
