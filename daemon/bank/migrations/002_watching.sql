-- `t` is seconds since the source's first frame. `wall` is Unix time, and NULL for a file.

CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    kind TEXT NOT NULL,
    location TEXT NOT NULL,
    live INTEGER NOT NULL,
    added REAL NOT NULL
);

-- One stored JPEG. A view that comes back has several keyframes and one picture.
CREATE TABLE pictures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    path TEXT NOT NULL,                -- relative to the frames folder
    bytes INTEGER NOT NULL,
    stored REAL NOT NULL,
    indexed INTEGER NOT NULL DEFAULT 0 -- 0 while it waits to be indexed
);
CREATE INDEX pictures_by_source ON pictures (source_id);
CREATE INDEX pictures_waiting ON pictures (source_id) WHERE indexed = 0;

CREATE TABLE keyframes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    picture_id INTEGER NOT NULL REFERENCES pictures ON DELETE CASCADE,
    t REAL NOT NULL,
    wall REAL,
    app TEXT,
    change REAL NOT NULL,              -- the share of the picture that differs from the keyframe before
    foreground REAL                    -- the share that differs from the source's usual background
);
CREATE INDEX keyframes_by_time ON keyframes (source_id, t);
CREATE INDEX keyframes_by_wall ON keyframes (wall);
CREATE INDEX keyframes_by_picture ON keyframes (picture_id);

-- A stretch in which a source was not seen. It has no end while it lasts.
CREATE TABLE gaps (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    t REAL NOT NULL,
    wall REAL NOT NULL,
    end_t REAL,
    end_wall REAL,
    reason TEXT NOT NULL
);
CREATE INDEX gaps_by_source ON gaps (source_id, t);

-- The keyframes that an answer rests on, best first.
CREATE TABLE evidence (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    rank INTEGER NOT NULL,
    keyframe_id INTEGER NOT NULL REFERENCES keyframes ON DELETE CASCADE,
    PRIMARY KEY (run_id, rank)
);
CREATE INDEX evidence_by_keyframe ON evidence (keyframe_id);
