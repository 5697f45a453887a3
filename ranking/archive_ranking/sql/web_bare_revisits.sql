-- In:  captures, events.
-- Out: added to revisits, a row per revisit that names no record, with the content of its URL's previous page.
CREATE TABLE bare AS
SELECT position, key, loose_key, moment, tie, coalesce(refers_to_key, key) AS wanted
FROM captures
WHERE outcome = 'revisit' AND refers_to_id IS NULL AND refers_to_time IS NULL AND payload IS NULL;

CREATE TABLE previous AS
FROM events SEMI JOIN bare ON wanted = events.key
WHERE outcome < 'redirect'::outcome
QUALIFY row_number() OVER (PARTITION BY key, moment ORDER BY outcome, source <> position, tie) = 1;

INSERT INTO revisits BY NAME
SELECT bare.* EXCLUDE (wanted), previous.* EXCLUDE (position, key, loose_key, moment, tie)
FROM bare ASOF JOIN previous ON wanted = previous.key AND bare.moment >= previous.moment;

DROP TABLE bare;
DROP TABLE previous;
