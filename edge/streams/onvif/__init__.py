"""ONVIF, as far as pairing needs it: finding cameras, and asking one where its streams are."""
