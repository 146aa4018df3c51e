-- A card is a skill, and takes its id from the sequence of the skills table; a seed has one from a range of its own.
CREATE TABLE cards (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    text TEXT NOT NULL,                -- its SKILL.md
    origin TEXT NOT NULL,              -- seed, written, evolved or imported
    version INTEGER NOT NULL,
    state TEXT NOT NULL,
    successes INTEGER NOT NULL,        -- of the judged runs in which it was hot
    failures INTEGER NOT NULL
);

-- The seeds that this bank was ever given, so that one that is deleted stays deleted.
CREATE TABLE seeds (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);

CREATE TABLE card_changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    action TEXT NOT NULL,
    card_id INTEGER,                   -- NULL for a card that was refused
    name TEXT NOT NULL,
    why TEXT NOT NULL,
    text TEXT NOT NULL,                -- the SKILL.md that it is about
    before TEXT,                       -- JSON: the card's row before the change; NULL where there was none
    run_id INTEGER REFERENCES runs ON DELETE SET NULL,
    undone INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX card_changes_by_run ON card_changes (run_id);

-- The cards that were hot in a run's prompts. A row outlives its card, which may be brought back.
CREATE TABLE run_cards (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    card_id INTEGER NOT NULL,
    PRIMARY KEY (run_id, card_id)
) WITHOUT ROWID;

-- What it takes, beside a run's own row, to try it again.
CREATE TABLE replays (
    run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    use TEXT NOT NULL,
    body TEXT NOT NULL                 -- JSON
);

CREATE TABLE verdicts (
    run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    use TEXT NOT NULL,
    is_right INTEGER NOT NULL,
    answer TEXT,                       -- the right one, where it was given
    note TEXT NOT NULL,
    memory_id INTEGER REFERENCES memories ON DELETE SET NULL,  -- the example that was made of the run
    waiting INTEGER NOT NULL           -- a failure that the evolver has not seen
);
CREATE INDEX verdicts_by_memory ON verdicts (memory_id);
