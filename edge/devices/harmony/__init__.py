"""HarmonyOS, through `hdc` and the phone's own `uitest`."""
