-- How a browser or a desktop was paired, as JSON: its sites or programs, and its size.
ALTER TABLE devices ADD COLUMN settings TEXT NOT NULL DEFAULT '{}';
