ALTER TABLE triggers ADD COLUMN once INTEGER NOT NULL DEFAULT 0; -- it goes when it fires
ALTER TABLE triggers ADD COLUMN at REAL;                         -- the Unix time of a schedule that is for once

-- How a request stands is now in one place, its row of `routes`. A request that had no subtasks becomes its own.
INSERT OR IGNORE INTO routes SELECT id, '{}' FROM runs WHERE kind = 'do' AND progress IS NOT NULL;

UPDATE routes SET body = json_set(
    replace(json(body), '"state":"reading"', '"state":"acting"'),
    '$.trusted', json(coalesce(json_extract(progress, '$.trusted'), '[]')),
    '$.helped', json(iif(json_extract(progress, '$.helped'), 'true', 'false')),
    -- A run that was following a routine finds it again, and with it what the guard must check. Any other is read.
    '$.matched', json(iif(
        json_array_length(progress, '$.legs') = 1 AND json_extract(progress, '$.legs[0].rest') = ''
            AND json_extract(progress, '$.legs[0].fit') = 'sentence' AND json_extract(progress, '$.legs[0].broke') = ''
            OR NOT json_extract(progress, '$.matched'),
        'false', 'true'
    ))
) FROM runs WHERE runs.id = run_id AND kind = 'do' AND json_valid(progress);

UPDATE routes SET body = json_set(body, '$.stages', json_array(json_object(
    'subtask', json_object('goal', replace(task, '$', '$$')), 'author', 'skill', 'state', 'acting',
    'first_step', max(1, coalesce(json_extract(body, '$.first_step'), 1))
))) FROM runs
WHERE runs.id = run_id AND kind = 'do' AND status = 'blocked' AND task != ''
    AND coalesce(json_array_length(body, '$.stages'), 0) = 0;

UPDATE runs SET progress = NULL WHERE kind = 'do';
