-- In:  captures, first_hand.
-- Out: added to revisits, a row per revisit that names a record of the inputs, with that record's content.

-- The ways to name a record, best first: its id, its URL and time, the same to the second, its payload
-- at the revisit's own URL, and its payload anywhere.
CREATE MACRO record_names(record_id, key, moment, payload, payload_key) AS [
    {way: 1, name: record_id, detail: 0},
    {way: 2, name: key, detail: moment},
    {way: 3, name: key, detail: second_of(moment)},
    {way: 4, name: payload, detail: payload_key},
    {way: 5, name: payload, detail: 0}
];

CREATE TABLE clues AS
FROM (
    SELECT
        position AS revisit,
        key AS revisit_key,
        unnest(
            record_names(refers_to_id, coalesce(refers_to_key, key), epoch_us(refers_to_time), payload, key),
            recursive := true
        )
    FROM captures
    WHERE outcome = 'revisit'
)
WHERE name IS NOT NULL AND detail IS NOT NULL;

-- One record per name first: a payload can have millions of records, and as many revisits.
CREATE TABLE named AS
SELECT way, name, detail, position AS source, key, outcome
FROM (
    SELECT
        position, key, outcome, moment, tie,
        unnest(record_names(record_id, key, moment, payload, key), recursive := true)
    FROM captures
    WHERE outcome < 'revisit'::outcome
)
SEMI JOIN clues USING (way, name, detail)
QUALIFY row_number() OVER (PARTITION BY way, name, detail ORDER BY outcome <> 'page', outcome, moment, tie) = 1;

-- To share a body with another URL's error or redirect says nothing of this URL.
CREATE TABLE originals AS
SELECT revisit AS position, arg_min(source, way) AS source
FROM clues JOIN named USING (way, name, detail)
WHERE key = revisit_key OR outcome < 'redirect'::outcome
GROUP BY revisit;

INSERT INTO revisits BY NAME
SELECT
    own.position, own.key, own.loose_key, own.moment, own.tie,
    original.* EXCLUDE (position, key, loose_key, moment, tie)
FROM captures AS own
JOIN originals USING (position)
JOIN first_hand AS original ON original.source = originals.source;

DROP TABLE clues;
DROP TABLE named;
DROP TABLE originals;
