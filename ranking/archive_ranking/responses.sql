-- The table captures. A revisit has no body, so it takes its digest from the record that it repeats.

-- ## responses
-- In:  scanned_responses.
-- Out: responses, a row per record. originals, still empty. Returns the number of revisits.
CREATE VIEW responses AS
SELECT *, (file_index << 32) + file_row_number AS position FROM scanned_responses;

CREATE TABLE originals (position BIGINT, status INTEGER, content_digest VARCHAR);

SELECT count(*) FROM responses WHERE is_revisit;

-- ## originals
-- In:  responses.
-- Out: added to originals, a row per revisit whose original is among the inputs.

-- The ways to name a record, in the order of captures.sql.
CREATE MACRO record_names(record_id, url, time, payload, payload_url) AS [
    {way: 1, name: record_id::HUGEINT, detail: 0::HUGEINT},
    {way: 2, name: hash(url), detail: epoch_us(time)},
    {way: 3, name: hash(url), detail: epoch_us(time) // 1000000},
    {way: 4, name: payload, detail: hash(payload_url)},
    {way: 5, name: payload, detail: 0}
];

CREATE TABLE clues AS
FROM (
    SELECT
        position,
        unnest(
            record_names(record_id, coalesce(refers_to_url, url), refers_to_time, payload, url), recursive := true
        )
    FROM responses
    WHERE is_revisit
)
WHERE name IS NOT NULL AND detail IS NOT NULL;

CREATE TABLE named AS
SELECT way, name, detail, min({status: status, content_digest: content_digest}) AS original
FROM (
    SELECT status, content_digest, unnest(record_names(record_id, url, timestamp, payload, url), recursive := true)
    FROM responses
    WHERE NOT is_revisit
)
SEMI JOIN clues USING (way, name, detail)
GROUP BY ALL;

INSERT INTO originals
SELECT position, unnest(arg_min(original, way)) FROM clues JOIN named USING (way, name, detail) GROUP BY position;

-- A revisit that names no record repeats its URL's last success.
CREATE TABLE bare AS
SELECT position, coalesce(refers_to_url, url) AS url, timestamp
FROM responses
WHERE is_revisit AND record_id IS NULL AND refers_to_time IS NULL AND payload IS NULL;

INSERT INTO originals
SELECT position, unnest(original)
FROM bare ASOF JOIN (
    SELECT url, timestamp, min({status: told_status, content_digest: told_digest}) AS original
    FROM (
        SELECT
            url, timestamp,
            coalesce(originals.status, responses.status) AS told_status,
            coalesce(originals.content_digest, responses.content_digest) AS told_digest
        FROM responses SEMI JOIN bare USING (url) LEFT JOIN originals USING (position)
    )
    WHERE told_status BETWEEN 200 AND 203 AND told_digest IS NOT NULL
    GROUP BY ALL
) AS previous ON bare.url = previous.url AND bare.timestamp >= previous.timestamp;

DROP TABLE clues;
DROP TABLE named;

-- ## write
-- In:  responses, originals, files.
-- Out: $path, the table, in an order that lets a reader find one URL by the row groups' statistics.
COPY (
    SELECT
        url,
        timestamp,
        coalesce(responses.status, originals.status) AS status,
        coalesce(originals.content_digest, responses.content_digest) AS content_digest,
        filename AS warc_filename,
        "offset" AS warc_record_offset
    FROM responses JOIN files USING (file_index, member) LEFT JOIN originals USING (position)
    ORDER BY url, timestamp NULLS FIRST, input_order, position
) TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 32768);
