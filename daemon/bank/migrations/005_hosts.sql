-- What was sent to models on other machines: amounts only, never a prompt.
CREATE TABLE outbound (
    day TEXT NOT NULL,                 -- YYYY-MM-DD on the machine's clock
    endpoint TEXT NOT NULL,            -- HOST:PORT, without any key
    model TEXT NOT NULL,
    calls INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    frames INTEGER NOT NULL,
    PRIMARY KEY (day, endpoint, model)
) WITHOUT ROWID;
