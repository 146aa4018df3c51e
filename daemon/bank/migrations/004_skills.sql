CREATE TABLE skills (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    app TEXT NOT NULL,
    title TEXT NOT NULL,
    requests TEXT NOT NULL,            -- JSON: the body's sentences, so that matching need not read every body
    body TEXT NOT NULL,                -- JSON
    origin TEXT NOT NULL,
    version INTEGER NOT NULL DEFAULT 1,
    state TEXT NOT NULL DEFAULT 'active',
    reason TEXT NOT NULL DEFAULT '',   -- why it is retired
    successes INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    streak INTEGER NOT NULL DEFAULT 0, -- failures in a row
    created REAL NOT NULL,
    used REAL,
    vector BLOB                        -- of the title, in float32; NULL until something searches by meaning
);
CREATE INDEX skills_by_app ON skills (app);

-- Its rowid is the skill's id.
CREATE VIRTUAL TABLE skill_words USING fts5 (title, tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TRIGGER skills_added AFTER INSERT ON skills BEGIN
    INSERT INTO skill_words (rowid, title) VALUES (new.id, new.title);
END;
CREATE TRIGGER skills_retitled AFTER UPDATE OF title ON skills WHEN new.title != old.title BEGIN
    UPDATE skill_words SET title = new.title WHERE rowid = new.id;
    UPDATE skills SET vector = NULL WHERE id = new.id;
END;
CREATE TRIGGER skills_deleted AFTER DELETE ON skills BEGIN
    DELETE FROM skill_words WHERE rowid = old.id;
END;

-- What a skill was before each repair or edit.
CREATE TABLE skill_versions (
    skill_id INTEGER NOT NULL REFERENCES skills ON DELETE CASCADE,
    version INTEGER NOT NULL,
    body TEXT NOT NULL,
    replaced REAL NOT NULL,
    why TEXT NOT NULL,
    PRIMARY KEY (skill_id, version)
);

CREATE TABLE app_maps (
    app TEXT PRIMARY KEY,
    body TEXT NOT NULL                 -- JSON
);

ALTER TABLE runs ADD COLUMN progress TEXT;  -- JSON: the routine that it follows, kept for resuming
