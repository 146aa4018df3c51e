-- A plan is a skill, and takes its id from the sequence of the skills table, so that one number names one skill.
CREATE TABLE plans (
    id INTEGER PRIMARY KEY,
    body TEXT NOT NULL,                -- JSON
    origin TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'active',
    successes INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE routes (
    run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    body TEXT NOT NULL                 -- JSON: the run's subtasks and how each stands
);
