-- Format 1. Lengths are mm: along from the head of the roll, across from the left selvedge. Times are Unix seconds.

CREATE TABLE rolls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    started_at REAL NOT NULL,
    ended_at REAL,
    length_mm REAL NOT NULL,
    width_mm REAL NOT NULL
);

-- A row each time the bundle, the detector or the levels change, and at the start of each roll.
CREATE TABLE styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    roll_id INTEGER NOT NULL REFERENCES rolls,
    start_mm REAL NOT NULL,
    style TEXT NOT NULL,
    bundle_sha256 TEXT NOT NULL,
    detector TEXT NOT NULL,
    candidate_floor REAL NOT NULL,
    record_level REAL NOT NULL,
    mark_level REAL NOT NULL,
    trial INTEGER NOT NULL
);
CREATE INDEX styles_by_roll ON styles (roll_id);

CREATE TABLE defects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    roll_id INTEGER NOT NULL REFERENCES rolls,
    start_mm REAL NOT NULL,
    end_mm REAL NOT NULL,
    left_mm REAL NOT NULL,
    right_mm REAL NOT NULL,
    score REAL NOT NULL,
    shape TEXT NOT NULL,
    style TEXT NOT NULL,
    camera TEXT NOT NULL,
    found_at REAL NOT NULL,
    mark TEXT NOT NULL DEFAULT 'none' CHECK (mark IN ('none', 'pending', 'marked', 'missed')),
    called_false INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0  -- goes up when a defect has grown since it was announced, and has ended
);
CREATE INDEX defects_by_roll ON defects (roll_id, start_mm);
CREATE INDEX defects_called_false ON defects (style) WHERE called_false;

-- A lossless crop at full resolution, as the camera gave it, and the defect's box inside it.
CREATE TABLE snapshots (
    id INTEGER PRIMARY KEY REFERENCES defects,
    x_px INTEGER NOT NULL,
    y_px INTEGER NOT NULL,
    width_px INTEGER NOT NULL,
    height_px INTEGER NOT NULL,
    png BLOB NOT NULL
);

CREATE TABLE candidates (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    roll_id INTEGER NOT NULL REFERENCES rolls,
    start_mm REAL NOT NULL,
    end_mm REAL NOT NULL,
    left_mm REAL NOT NULL,
    right_mm REAL NOT NULL,
    score REAL NOT NULL,
    shape TEXT NOT NULL
);
CREATE INDEX candidates_by_roll ON candidates (roll_id, start_mm);

-- Rectangles of cloth that were inspected. They may overlap; the rest of the roll was not inspected.
CREATE TABLE coverage (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    roll_id INTEGER NOT NULL REFERENCES rolls,
    start_mm REAL NOT NULL,
    end_mm REAL NOT NULL,
    left_mm REAL NOT NULL,
    right_mm REAL NOT NULL
);
CREATE INDEX coverage_by_roll ON coverage (roll_id);

-- Faults of the inspector, not of the cloth.
CREATE TABLE faults (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    roll_id INTEGER NOT NULL REFERENCES rolls,
    kind TEXT NOT NULL,
    message TEXT NOT NULL,
    start_mm REAL NOT NULL,
    end_mm REAL NOT NULL,
    started_at REAL NOT NULL,
    ended_at REAL
);
CREATE INDEX faults_by_roll ON faults (roll_id);

-- What the line needs after a restart, as JSON.
CREATE TABLE state (id TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO state VALUES ('database_id', '"' || lower(hex(randomblob(8))) || '"');

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL CHECK (kind IN ('defect', 'defect_changed', 'roll_ended')),
    roll_id INTEGER NOT NULL REFERENCES rolls,
    defect_id INTEGER REFERENCES defects,
    at REAL NOT NULL DEFAULT ((julianday('now') - 2440587.5) * 86400)
);

CREATE TRIGGER defect_found AFTER INSERT ON defects BEGIN
    INSERT INTO events (kind, roll_id, defect_id) VALUES ('defect', new.roll_id, new.id);
END;
CREATE TRIGGER defect_changed AFTER UPDATE ON defects
WHEN new.called_false != old.called_false OR new.revision != old.revision BEGIN
    INSERT INTO events (kind, roll_id, defect_id) VALUES ('defect_changed', new.roll_id, new.id);
END;
CREATE TRIGGER roll_ended AFTER UPDATE ON rolls WHEN old.ended_at IS NULL AND new.ended_at IS NOT NULL BEGIN
    INSERT INTO events (kind, roll_id) VALUES ('roll_ended', new.id);
END;
CREATE TRIGGER roll_written_late AFTER INSERT ON rolls WHEN new.ended_at IS NOT NULL BEGIN
    INSERT INTO events (kind, roll_id) VALUES ('roll_ended', new.id);
END;
