-- Times are Unix seconds.

CREATE TABLE devices (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    kind TEXT NOT NULL,
    serial TEXT NOT NULL,
    address TEXT NOT NULL,
    model TEXT NOT NULL,
    UNIQUE (kind, serial)
);

-- Requests that must not be carried out twice. One with no reply was cut short.
CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    at REAL NOT NULL,
    reply TEXT
);
CREATE INDEX requests_by_age ON requests (at);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    task TEXT NOT NULL,
    origin TEXT NOT NULL,
    device TEXT,
    terms TEXT NOT NULL DEFAULT '{}',  -- JSON: what the request allowed, kept for resuming
    started REAL NOT NULL,
    ended REAL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL DEFAULT '',
    error TEXT,                        -- a code, when a fault ended it
    pending TEXT,                      -- JSON: what a blocked run needs
    answer TEXT,
    host_calls INTEGER NOT NULL DEFAULT 0,
    local_calls INTEGER NOT NULL DEFAULT 0,
    tokens INTEGER NOT NULL DEFAULT 0,
    frames_sent INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX runs_by_status ON runs (status);

-- The blackboard.
CREATE TABLE run_values (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    provenance TEXT NOT NULL,
    PRIMARY KEY (run_id, name)
);

CREATE TABLE steps (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    move TEXT NOT NULL,                -- JSON
    action TEXT NOT NULL,              -- the move in words
    app TEXT NOT NULL,
    decider TEXT NOT NULL,
    confidence REAL,
    reason TEXT NOT NULL,
    state TEXT NOT NULL,
    notices TEXT NOT NULL DEFAULT '[]',
    skill_id INTEGER,
    skill_step INTEGER,
    at REAL NOT NULL,
    screen BLOB NOT NULL,              -- what it was decided on: JSON, deflated
    PRIMARY KEY (run_id, number)
);

CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    type TEXT NOT NULL,
    message TEXT NOT NULL,
    run_id INTEGER REFERENCES runs ON DELETE CASCADE,
    source TEXT
);
CREATE INDEX events_by_run ON events (run_id, seq);
