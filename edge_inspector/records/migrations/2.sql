-- Format 1 to format 2.

-- `origin_mm` is the head's place on the cloth, which runs on from roll to roll.
ALTER TABLE rolls ADD COLUMN origin_mm REAL NOT NULL DEFAULT 0;
ALTER TABLE rolls ADD COLUMN margin_mm REAL NOT NULL DEFAULT 0;
ALTER TABLE rolls ADD COLUMN clock_was_set INTEGER NOT NULL DEFAULT 1;
ALTER TABLE rolls ADD COLUMN order_number TEXT NOT NULL DEFAULT '';
ALTER TABLE rolls ADD COLUMN customer TEXT NOT NULL DEFAULT '';
ALTER TABLE rolls ADD COLUMN rules TEXT;
UPDATE rolls SET origin_mm = coalesce((SELECT value FROM state WHERE id = 'origin_mm'), 0) - behind.mm
FROM (SELECT id, total(length_mm * (ended_at IS NOT NULL)) OVER (ORDER BY id DESC) AS mm FROM rolls) AS behind
WHERE behind.id = rolls.id;

ALTER TABLE styles ADD COLUMN end_mm REAL NOT NULL DEFAULT 0;
UPDATE styles SET end_mm = coalesce(
    (SELECT start_mm FROM styles AS next WHERE next.roll_id = styles.roll_id AND next.id > styles.id ORDER BY id LIMIT 1),
    (SELECT length_mm FROM rolls WHERE id = styles.roll_id)
);

ALTER TABLE defects ADD COLUMN kind TEXT NOT NULL DEFAULT 'other';
ALTER TABLE defects ADD COLUMN action TEXT NOT NULL DEFAULT 'mark';
ALTER TABLE defects ADD COLUMN mark_mm REAL;
ALTER TABLE defects ADD COLUMN note TEXT NOT NULL DEFAULT '';
ALTER TABLE defects ADD COLUMN confirmed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE defects ADD COLUMN mended INTEGER NOT NULL DEFAULT 0;
ALTER TABLE defects ADD COLUMN signed_off INTEGER NOT NULL DEFAULT 0;
ALTER TABLE defects ADD COLUMN kind_by_hand TEXT;
ALTER TABLE defects ADD COLUMN points_by_hand INTEGER;
ALTER TABLE defects ADD COLUMN added_by_hand INTEGER NOT NULL DEFAULT 0;
UPDATE defects SET mark_mm = min((start_mm + end_mm) / 2, start_mm + 10) WHERE mark IN ('pending', 'marked');
-- A place can lie near a change of style, so it is doubtful only if it is under every mark level that its style had.
UPDATE defects SET action = 'doubt' WHERE mark = 'none'
    AND score < (SELECT min(mark_level) FROM styles WHERE roll_id = defects.roll_id AND style = defects.style);

CREATE TABLE unknown_lengths (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    roll_id INTEGER NOT NULL REFERENCES rolls,
    start_mm REAL NOT NULL,
    end_mm REAL NOT NULL
);
CREATE INDEX unknown_lengths_by_roll ON unknown_lengths (roll_id);
INSERT INTO unknown_lengths (roll_id, start_mm, end_mm) SELECT roll_id, start_mm, end_mm FROM faults WHERE kind = 'restart';

CREATE TABLE stops (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    roll_id INTEGER NOT NULL REFERENCES rolls,
    position_mm REAL NOT NULL,
    style TEXT NOT NULL,
    cause TEXT NOT NULL,
    kind TEXT NOT NULL,
    message TEXT NOT NULL,
    defect_id INTEGER REFERENCES defects,
    trial INTEGER NOT NULL,
    started_at REAL NOT NULL,
    ended_at REAL
);
CREATE INDEX stops_by_roll ON stops (roll_id);

-- The length that passed, by the quarter of an hour. Format 1 knows only when each roll began.
CREATE TABLE woven (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    roll_id INTEGER NOT NULL REFERENCES rolls,
    style TEXT NOT NULL,
    at REAL NOT NULL,
    length_mm REAL NOT NULL
);
CREATE INDEX woven_by_roll ON woven (roll_id, at);
INSERT INTO woven (roll_id, style, at, length_mm)
SELECT rolls.id, coalesce(style, ''), started_at, coalesce(end_mm - start_mm, length_mm)
FROM rolls LEFT JOIN styles ON roll_id = rolls.id WHERE coalesce(end_mm - start_mm, length_mm) > 0;

-- What people changed. `before` and `after` are JSON.
CREATE TABLE edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    roll_id INTEGER NOT NULL REFERENCES rolls,
    defect_id INTEGER REFERENCES defects,
    field TEXT NOT NULL,
    before TEXT NOT NULL,
    after TEXT NOT NULL,
    at REAL NOT NULL
);
CREATE INDEX edits_by_roll ON edits (roll_id);

DROP TRIGGER defect_found;
DROP TRIGGER defect_changed;
DROP TRIGGER roll_ended;
DROP TRIGGER roll_written_late;
ALTER TABLE events RENAME TO old_events;
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    roll_id INTEGER NOT NULL REFERENCES rolls,
    defect_id INTEGER REFERENCES defects,
    at REAL NOT NULL DEFAULT ((julianday('now') - 2440587.5) * 86400),
    stop_id INTEGER REFERENCES stops
);
INSERT INTO events SELECT *, NULL FROM old_events;
DROP TABLE old_events;

CREATE TRIGGER defect_found AFTER INSERT ON defects BEGIN
    INSERT INTO events (kind, roll_id, defect_id) VALUES ('defect', new.roll_id, new.id);
END;
CREATE TRIGGER defect_changed AFTER UPDATE ON defects
WHEN (new.roll_id, new.revision, new.action, new.called_false, new.confirmed, new.mended, new.kind_by_hand, new.points_by_hand)
IS NOT (old.roll_id, old.revision, old.action, old.called_false, old.confirmed, old.mended, old.kind_by_hand, old.points_by_hand)
BEGIN
    INSERT INTO events (kind, roll_id, defect_id) VALUES ('defect_changed', new.roll_id, new.id);
END;
CREATE TRIGGER roll_ended AFTER UPDATE ON rolls WHEN old.ended_at IS NULL AND new.ended_at IS NOT NULL BEGIN
    INSERT INTO events (kind, roll_id) VALUES ('roll_ended', new.id);
END;
CREATE TRIGGER roll_written_late AFTER INSERT ON rolls WHEN new.ended_at IS NOT NULL BEGIN
    INSERT INTO events (kind, roll_id) VALUES ('roll_ended', new.id);
END;
CREATE TRIGGER roll_changed AFTER UPDATE ON rolls WHEN old.ended_at IS NOT NULL AND old.rules IS NOT NULL
AND (new.name, new.order_number, new.customer, new.rules) IS NOT (old.name, old.order_number, old.customer, old.rules)
BEGIN
    INSERT INTO events (kind, roll_id) VALUES ('roll_changed', new.id);
END;
CREATE TRIGGER stop_began AFTER INSERT ON stops BEGIN
    INSERT INTO events (kind, roll_id, stop_id) VALUES ('stop', new.roll_id, new.id);
    INSERT INTO events (kind, roll_id, stop_id) SELECT 'stop_ended', new.roll_id, new.id WHERE new.ended_at IS NOT NULL;
END;
CREATE TRIGGER stop_ended AFTER UPDATE ON stops WHEN old.ended_at IS NULL AND new.ended_at IS NOT NULL BEGIN
    INSERT INTO events (kind, roll_id, stop_id) VALUES ('stop_ended', new.roll_id, new.id);
END;

-- A sensitivity goes to the bundle that last ran under its style's name.
UPDATE state SET value = (
    SELECT json_group_object(bundle_sha256, level.value) FROM json_each(state.value) AS level
    JOIN styles ON styles.id = (SELECT max(id) FROM styles WHERE style = level.key) WHERE level.value IS NOT NULL
) WHERE id = 'record_levels';

-- An alarm and a stop become a list of alarms.
INSERT INTO state
SELECT 'alarms', json_object(
    'trial', coalesce((SELECT trial FROM styles ORDER BY id DESC LIMIT 1), 0),
    'last_id', 2,
    'waiting', json_group_array(json_object(
        'id', latch.key + 1, 'cause', 'defect', 'message', latch.value, 'stops', json(iif(latch.key, 'true', 'false'))
    ))
) FROM state, json_each(state.value) AS latch WHERE state.id = 'latches' AND latch.value IS NOT NULL;
DELETE FROM state WHERE id IN ('latches', 'origin_mm');

-- What the namer saw in a defect, as a JSON list, so that a corrected kind can be learned from.
CREATE TABLE features (id INTEGER PRIMARY KEY REFERENCES defects, numbers TEXT NOT NULL);
CREATE INDEX defects_corrected ON defects (style) WHERE kind_by_hand IS NOT NULL;

-- The cloth's construction along the roll, and the band that it should lie in.
CREATE TABLE readings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    roll_id INTEGER NOT NULL REFERENCES rolls,
    quantity TEXT NOT NULL,
    camera TEXT NOT NULL,
    along_mm REAL NOT NULL,
    value REAL NOT NULL,
    low REAL NOT NULL,
    high REAL NOT NULL
);
CREATE INDEX readings_by_roll ON readings (roll_id);

-- What a bundle learned from a defect that was called false, as a NumPy array. It applies while the call stands.
CREATE TABLE memories (id INTEGER PRIMARY KEY REFERENCES defects, bundle_sha256 TEXT NOT NULL, entries BLOB NOT NULL);
CREATE INDEX memories_by_bundle ON memories (bundle_sha256);

-- Finished rolls, graded and summed by the quarter of an hour. Any change to a roll drops its rows, to be made again.
ALTER TABLE rolls ADD COLUMN tallied INTEGER NOT NULL DEFAULT 0;
CREATE INDEX rolls_to_tally ON rolls (id) WHERE NOT tallied;
CREATE TABLE tallies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    roll_id INTEGER NOT NULL REFERENCES rolls,
    at REAL NOT NULL,
    style TEXT NOT NULL,
    kind TEXT NOT NULL,  -- empty in the rows that hold the cloth
    metres REAL NOT NULL,
    square_metres REAL NOT NULL,
    inspected_m2 REAL NOT NULL,
    graded_m2 REAL NOT NULL,
    unknown_lengths INTEGER NOT NULL,
    defects INTEGER NOT NULL,
    points INTEGER NOT NULL,
    weighed_points REAL NOT NULL
);
CREATE INDEX tallies_of_cloth ON tallies (at) WHERE kind = '';
CREATE INDEX tallies_of_kinds ON tallies (at, kind, style, defects, points, weighed_points) WHERE kind != '';
CREATE INDEX tallies_by_roll ON tallies (roll_id);
-- The tallies of each shift, summed, as JSON. They run from the first shift on with none left out.
CREATE TABLE shift_sums (ends_at REAL PRIMARY KEY, starts_at REAL NOT NULL, sums TEXT NOT NULL);
CREATE TRIGGER unsum_new_tallies AFTER INSERT ON tallies BEGIN
    DELETE FROM shift_sums WHERE ends_at > new.at;
END;
CREATE TRIGGER unsum_dropped_tallies AFTER DELETE ON tallies BEGIN
    DELETE FROM shift_sums WHERE ends_at > old.at;
END;
CREATE TRIGGER untally AFTER UPDATE OF tallied ON rolls WHEN NOT new.tallied BEGIN
    DELETE FROM tallies WHERE roll_id = new.id;
END;
CREATE TRIGGER untally_roll AFTER UPDATE OF length_mm, width_mm, margin_mm, rules ON rolls WHEN new.tallied BEGIN
    UPDATE rolls SET tallied = 0 WHERE id = new.id;
END;
CREATE TRIGGER untally_new_defects AFTER INSERT ON defects BEGIN
    UPDATE rolls SET tallied = 0 WHERE tallied AND id = new.roll_id;
END;
CREATE TRIGGER untally_changed_defects AFTER UPDATE ON defects BEGIN
    UPDATE rolls SET tallied = 0 WHERE tallied AND id IN (old.roll_id, new.roll_id);
END;
CREATE TRIGGER untally_new_coverage AFTER INSERT ON coverage BEGIN
    UPDATE rolls SET tallied = 0 WHERE tallied AND id = new.roll_id;
END;
CREATE TRIGGER untally_changed_coverage AFTER UPDATE ON coverage BEGIN
    UPDATE rolls SET tallied = 0 WHERE tallied AND id IN (old.roll_id, new.roll_id);
END;
CREATE TRIGGER untally_dropped_coverage AFTER DELETE ON coverage BEGIN
    UPDATE rolls SET tallied = 0 WHERE tallied AND id = old.roll_id;
END;
CREATE TRIGGER untally_new_woven AFTER INSERT ON woven BEGIN
    UPDATE rolls SET tallied = 0 WHERE tallied AND id = new.roll_id;
END;
CREATE TRIGGER untally_changed_woven AFTER UPDATE ON woven BEGIN
    UPDATE rolls SET tallied = 0 WHERE tallied AND id IN (old.roll_id, new.roll_id);
END;
CREATE TRIGGER untally_new_unknown_lengths AFTER INSERT ON unknown_lengths BEGIN
    UPDATE rolls SET tallied = 0 WHERE tallied AND id = new.roll_id;
END;
CREATE TRIGGER untally_dropped_unknown_lengths AFTER DELETE ON unknown_lengths BEGIN
    UPDATE rolls SET tallied = 0 WHERE tallied AND id = old.roll_id;
END;
CREATE TRIGGER untally_dropped_defects AFTER DELETE ON defects BEGIN
    UPDATE rolls SET tallied = 0 WHERE tallied AND id = old.roll_id;
END;
