CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- so a higher id is a later memory
    kind TEXT NOT NULL,                    -- fact, lesson or example
    text TEXT NOT NULL,
    app TEXT NOT NULL,                     -- '' where it is about no one app
    author TEXT NOT NULL,                  -- person, agent or model
    created REAL NOT NULL,
    signs BLOB NOT NULL,                   -- the sign of each dimension of its embedding, in a bit
    vector BLOB NOT NULL                   -- a half float for each dimension
);
-- A search scans this narrow index, and reads only the nearest vectors.
CREATE INDEX memories_signs ON memories (kind, app, signs);

-- Its rowid is the memory's id.
CREATE VIRTUAL TABLE memory_words USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2');

CREATE TRIGGER memories_deleted AFTER DELETE ON memories BEGIN
    DELETE FROM memory_words WHERE rowid = old.id;
END;

-- The keyframes that a memory came from. It goes with the first of them to go.
CREATE TABLE memory_keyframes (
    memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    keyframe_id INTEGER NOT NULL REFERENCES keyframes ON DELETE CASCADE,
    PRIMARY KEY (memory_id, keyframe_id)
);
CREATE INDEX memory_keyframes_by_keyframe ON memory_keyframes (keyframe_id);

-- Without the rewrite, its words would lie on in the word index's file.
CREATE TRIGGER memory_keyframes_deleted AFTER DELETE ON memory_keyframes
WHEN EXISTS (SELECT 1 FROM memories WHERE id = old.memory_id) BEGIN
    DELETE FROM memories WHERE id = old.memory_id;
    INSERT INTO memory_words (memory_words) VALUES ('optimize');
END;

-- The runs that the host has been asked to learn from. An ended run without a settled row here still waits.
CREATE TABLE reflections (
    run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    attempts INTEGER NOT NULL,
    settled INTEGER NOT NULL
);
