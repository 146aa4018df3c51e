"""Why a gap was left in a source that was well."""

DOWN = "The daemon was not running."
PAUSED = "Watching was paused."
FORGOTTEN = "What was seen was forgotten on request."
WITHHELD = "A secret may have been on the screen."
EXCLUDED = "An excluded app was in front."
UNKNOWN = "The app in front was unknown, and might have been an excluded one."
