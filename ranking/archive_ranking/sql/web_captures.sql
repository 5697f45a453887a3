-- In:  scanned_captures; one bound list per column, with an element per split.
-- Out: captures, a row per record. revisits and renderings, still empty.
--      events, a row per record that says what its URL showed; a revisit stands in for its original.
--      Returns the numbers of records, of revisits and of rendered texts.
CREATE TABLE web_splits AS
SELECT *, dense_rank() OVER (ORDER BY filename)::INTEGER AS name_order
FROM (
    SELECT
        generate_subscripts($first_doc::BIGINT[], 1) - 1 AS file_index,
        unnest($first_doc::BIGINT[]) AS first_doc,
        unnest($filename::VARCHAR[]) AS filename
);

-- Of records with the same time, the one whose outcome stands first here wins.
CREATE TYPE outcome AS ENUM ('noindex', 'page', 'text', 'redirect', 'gone', 'revisit', 'final', 'rendered');

-- A moment is a time in microseconds. An unknown one is older than any other.
CREATE MACRO moment_of(time) AS coalesce(epoch_us(time), -(1::BIGINT << 61));
CREATE MACRO time_of(moment) AS make_timestamp(nullif(moment, moment_of(NULL::TIMESTAMP)));
CREATE MACRO second_of(moment) AS moment // 1000000;

CREATE VIEW captures AS
SELECT
    * REPLACE (
        (['page', 'text', 'rendered', 'final', 'revisit', 'redirect', 'gone', 'noindex']::outcome[])[outcome + 1]
        AS outcome
    ),
    (file_index << 32) + file_row_number AS position,
    first_doc + doc AS doc_id,
    moment_of(timestamp) AS moment,
    -- Decides between equals: by content, and between copies of a record for one that can be entered.
    struct_pack(
        content_digest, target, record_id,
        no_offset := "offset" IS NULL, name_order := name_order, byte := "offset", position := position
    ) AS tie
FROM scanned_captures JOIN web_splits USING (file_index);

-- The source is the record that holds the content.
CREATE VIEW first_hand AS
SELECT
    position, key, loose_key, moment, tie,
    outcome, doc_id, target, loose_target, position AS source, key AS source_key, moment AS source_moment
FROM captures
WHERE outcome < 'revisit'::outcome;

CREATE TABLE revisits AS FROM first_hand LIMIT 0;
CREATE TABLE renderings (key BIGINT, moment BIGINT, doc_id BIGINT);
CREATE VIEW events AS FROM first_hand UNION ALL FROM revisits;

SELECT count(*), count(*) FILTER (outcome = 'revisit'), count(*) FILTER (outcome > 'revisit'::outcome)
FROM captures;
