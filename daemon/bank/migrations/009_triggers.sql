-- A standing order: either a condition on a source, or a schedule. Sources and devices are held by name, so that one
-- that is removed and paired again keeps its triggers.
CREATE TABLE triggers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    condition TEXT,
    source TEXT,
    region TEXT,                       -- JSON: left, top, right and bottom, as fractions
    cron TEXT,
    task TEXT,
    device TEXT,
    terms TEXT NOT NULL,               -- JSON: what its runs may do
    notify INTEGER NOT NULL,
    cooldown REAL NOT NULL,            -- seconds
    expires REAL NOT NULL,             -- seconds for which a run may wait
    added REAL NOT NULL,
    reached REAL NOT NULL,             -- the last keyframe's id that was judged, or the time that a schedule is done up to
    holds INTEGER,                     -- whether an event is under way; NULL until the scene that it began with is judged
    fired INTEGER NOT NULL DEFAULT 0,
    last_fired REAL,                   -- Unix time
    last_t REAL,                       -- the source's time of that firing
    last_run INTEGER REFERENCES runs ON DELETE SET NULL,
    CHECK ((cron IS NULL) != (condition IS NULL))
);

-- Runs that have not begun, because they wait for their device. They outlast a restart.
CREATE TABLE waiting_runs (
    run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    trigger_id INTEGER NOT NULL,
    deadline REAL NOT NULL
);

-- What each channel has still to be told.
CREATE TABLE notices (
    channel TEXT NOT NULL,             -- webhook or command
    seq INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
    trigger_id INTEGER,
    keyframe_id INTEGER REFERENCES keyframes ON DELETE SET NULL,
    tried INTEGER NOT NULL DEFAULT 0,
    refusals INTEGER NOT NULL DEFAULT 0,
    due REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (channel, seq)
);
CREATE INDEX notices_by_event ON notices (seq);
CREATE INDEX notices_by_keyframe ON notices (keyframe_id) WHERE keyframe_id IS NOT NULL;
