-- `t` is seconds since the source's first frame. `wall` is Unix time, and NULL for a file.

CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    kind TEXT NOT NULL,
    location TEXT NOT NULL,            -- a path or a device's name; of a URL, only the scheme and host
    live INTEGER NOT NULL,
    added REAL NOT NULL,
    lasting INTEGER NOT NULL DEFAULT 0,  -- it is watched again after a restart
    state TEXT NOT NULL DEFAULT 'ended', -- active, paused, ended or failed
    problem TEXT,
    fingerprint TEXT,                  -- of a file that was read to its end, while all its pictures are kept
    frames INTEGER NOT NULL DEFAULT 0, -- how many were seen
    first_wall REAL,
    last_t REAL NOT NULL DEFAULT 0,
    last_wall REAL,
    kept INTEGER NOT NULL DEFAULT 0,   -- its keyframes, counted by the triggers below
    held_bytes INTEGER NOT NULL DEFAULT 0  -- its pictures, summed by the triggers below
);

-- It has a row while all watching is paused, so that a source that is added meanwhile is paused too.
CREATE TABLE pause (since REAL NOT NULL);

-- One stored JPEG. A view that comes back has several keyframes and one picture.
CREATE TABLE pictures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    path TEXT NOT NULL,                -- relative to the frames folder
    bytes INTEGER NOT NULL,
    stored REAL NOT NULL,
    indexed INTEGER NOT NULL DEFAULT 0, -- 0 while it waits to be indexed
    returned REAL                      -- when its view last came back
);
CREATE INDEX pictures_by_age ON pictures (coalesce(returned, stored));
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

-- Bytes of pictures written in each hour since 1970, whether or not they are still kept.
CREATE TABLE writes (hour INTEGER PRIMARY KEY, bytes INTEGER NOT NULL);

CREATE TRIGGER pictures_added AFTER INSERT ON pictures BEGIN
    UPDATE sources SET held_bytes = held_bytes + new.bytes WHERE id = new.source_id;
    INSERT INTO writes VALUES (CAST(new.stored / 3600 AS INTEGER), new.bytes)
        ON CONFLICT (hour) DO UPDATE SET bytes = bytes + new.bytes;
END;
CREATE TRIGGER pictures_deleted AFTER DELETE ON pictures BEGIN
    UPDATE sources SET held_bytes = held_bytes - old.bytes, fingerprint = NULL WHERE id = old.source_id;
END;
CREATE TRIGGER keyframes_added AFTER INSERT ON keyframes BEGIN
    UPDATE sources SET kept = kept + 1 WHERE id = new.source_id;
END;
CREATE TRIGGER keyframes_deleted AFTER DELETE ON keyframes BEGIN
    UPDATE sources SET kept = kept - 1 WHERE id = old.source_id;
END;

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
CREATE INDEX gaps_open ON gaps (source_id) WHERE end_t IS NULL;

-- The keyframes that an answer rests on, best first.
CREATE TABLE evidence (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    rank INTEGER NOT NULL,
    keyframe_id INTEGER NOT NULL REFERENCES keyframes ON DELETE CASCADE,
    PRIMARY KEY (run_id, rank)
);
CREATE INDEX evidence_by_keyframe ON evidence (keyframe_id);
