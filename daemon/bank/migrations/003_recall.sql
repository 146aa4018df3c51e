-- What was read and seen in each picture. All of it goes when the picture does.

-- `pictures.indexed` is 0 while a picture waits, 1 once it is done, and 2 while a model that failed owes it something.
CREATE INDEX pictures_owed ON pictures (source_id) WHERE indexed = 2;

CREATE TABLE readings (
    picture_id INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE,
    lines TEXT,                        -- JSON: [text, left, top, right, bottom], in thousandths; NULL until read
    caption TEXT                       -- NULL until described
);

-- Its rowid is the picture's id.
CREATE VIRTUAL TABLE picture_words USING fts5 (text, caption, app, tokenize = 'porter unicode61 remove_diacritics 2');

CREATE TRIGGER readings_deleted AFTER DELETE ON readings BEGIN
    DELETE FROM picture_words WHERE rowid = old.picture_id;
END;

CREATE TABLE embeddings (
    picture_id INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE,
    source_id INTEGER NOT NULL,
    sketch BLOB NOT NULL,              -- the picture's id in 8 bytes, then the sign of each dimension in a bit
    vector BLOB NOT NULL               -- a signed byte for each dimension
);
-- A search scans this narrow index, and reads only the nearest vectors.
CREATE INDEX embeddings_sketches ON embeddings (source_id, sketch);
