-- In:  events, loose_names.
-- Out: history, a row per event that counts, with its age: 1 for the newest of its URL.
--      urls, a row per URL, with its latest state and the last content that it showed.

-- Within one second a page outranks the WET text made from it, and either outranks a redirect, which is
-- then a detour such as setting a cookie.
CREATE TABLE outranked AS
SELECT position
FROM (FROM events WHERE outcome = 'text' OR outcome = 'redirect') AS weak
SEMI JOIN (FROM events WHERE outcome < 'redirect'::outcome) AS strong
    ON strong.key = weak.key
    AND second_of(strong.moment) = second_of(weak.moment)
    AND strong.outcome < weak.outcome;

CREATE TABLE history AS
SELECT
    * EXCLUDE (tie, identity),
    row_number() OVER newest_first AS age,
    identity IS NOT DISTINCT FROM lag(identity) OVER newest_first AS is_repeat
FROM (
    SELECT *, hash(moment, outcome, source <> position, tie.content_digest) AS identity
    FROM events ANTI JOIN outranked USING (position)
)
WINDOW newest_first AS (PARTITION BY key ORDER BY moment DESC, outcome, source <> position, tie);

CREATE TABLE urls AS
WITH tallies AS (
    SELECT
        key,
        min(age) FILTER (outcome < 'redirect'::outcome) AS shown_age,
        min(age) FILTER (is_good) AS good_age,
        count(*) FILTER (is_good AND NOT is_repeat) AS captures,
        min(time_of(moment)) FILTER (is_good) AS first_seen
    FROM (SELECT *, outcome = 'page' OR outcome = 'text' AS is_good FROM history)
    GROUP BY key
)
SELECT
    key,
    position AS latest,
    outcome AS state,
    target,
    loose_target,
    loose_names.doc_id AS dump_doc,
    -- A page that asked not to be indexed does not come back by vanishing.
    if(good_age = shown_age AND dump_doc IS NULL, good_age, NULL) AS page_age,
    page_age IS NOT NULL AND (page_age = 1 OR NOT $live_only) AS can_be_page,
    captures,
    first_seen
FROM history JOIN tallies USING (key) LEFT JOIN loose_names USING (loose_key)
WHERE age = 1;

DROP TABLE outranked;

-- The URLs that redirect in vain and so keep their last page; none is known yet.
CREATE TABLE staying (key BIGINT, fault VARCHAR);

CREATE VIEW page_urls AS
FROM urls WHERE can_be_page AND (state <> 'redirect' OR key IN (SELECT key FROM staying));
