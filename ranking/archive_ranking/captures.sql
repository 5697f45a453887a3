-- Which captures of the web archives are pages, and which page each URL leads to.

-- ## captures
-- In:  scanned_captures, web_files; $first_doc, with an element per split; $as_of, a moment or NULL.
-- Out: captures, a row per record. revisits and renderings, still empty.
--      events, a row per record up to $as_of that says what its URL showed. A revisit stands in for its
--      original, which may be of any time.
--      Returns the numbers of records, of revisits and of rendered texts up to $as_of, then the number of
--      later records, and the second of the first later page.
CREATE TABLE horizon AS SELECT coalesce($as_of::BIGINT, 1::BIGINT << 62) AS last_moment;
CREATE MACRO is_past(moment) AS moment <= (SELECT last_moment FROM horizon);

CREATE TABLE web_splits AS
SELECT *, dense_rank() OVER (ORDER BY filename)::INTEGER AS name_order
FROM web_files JOIN (
    SELECT generate_subscripts($first_doc::BIGINT[], 1) - 1 AS file_index, unnest($first_doc::BIGINT[]) AS first_doc
) USING (file_index);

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
FROM (SELECT * REPLACE (coalesce(member, 0) AS member) FROM scanned_captures) JOIN web_splits USING (file_index, member);

-- The source is the record that holds the content.
CREATE VIEW first_hand AS
SELECT
    position, key, loose_key, moment, tie,
    outcome, doc_id, target, loose_target, position AS source, key AS source_key, moment AS source_moment
FROM captures
WHERE outcome < 'revisit'::outcome;

CREATE TABLE revisits AS FROM first_hand LIMIT 0;
CREATE TABLE renderings (key BIGINT, moment BIGINT, doc_id BIGINT);
CREATE VIEW events AS FROM first_hand WHERE is_past(moment) UNION ALL FROM revisits;

SELECT
    count(*) FILTER (counts),
    count(*) FILTER (counts AND outcome = 'revisit'),
    count(*) FILTER (counts AND outcome > 'revisit'::outcome),
    count(*) FILTER (NOT counts),
    second_of(min(moment) FILTER (NOT counts AND outcome IN ('page', 'text')))
FROM (SELECT outcome, moment, is_past(moment) AS counts FROM captures);

-- ## revisits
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
    WHERE outcome = 'revisit' AND is_past(moment)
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

-- ## bare_revisits
-- In:  captures, events.
-- Out: added to revisits, a row per revisit that names no record, with the content of its URL's previous page.
CREATE TABLE bare AS
SELECT position, key, loose_key, moment, tie, coalesce(refers_to_key, key) AS wanted
FROM captures
WHERE outcome = 'revisit' AND is_past(moment) AND refers_to_id IS NULL AND refers_to_time IS NULL AND payload IS NULL;

CREATE TABLE previous AS
FROM events SEMI JOIN bare ON wanted = events.key
WHERE outcome < 'redirect'::outcome
QUALIFY row_number() OVER (PARTITION BY key, moment ORDER BY outcome, source <> position, tie) = 1;

INSERT INTO revisits BY NAME
SELECT bare.* EXCLUDE (wanted), previous.* EXCLUDE (position, key, loose_key, moment, tie)
FROM bare ASOF JOIN previous ON wanted = previous.key AND bare.moment >= previous.moment;

DROP TABLE bare;
DROP TABLE previous;

-- ## history
-- In:  events, captures, loose_names.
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

-- A crawl fetches one of a set of twins, and that stands for the others where a redirect names them.
CREATE TABLE respelled AS
WITH twins AS (
    SELECT twin_key, arg_min(urls.key, (NOT can_be_page, state, urls.key)) AS twin
    FROM (FROM captures WHERE twin_key IS NOT NULL) JOIN urls ON latest = position
    GROUP BY twin_key
)
SELECT DISTINCT target AS named, twin
FROM captures JOIN twins ON twins.twin_key = twin_target
WHERE target NOT IN (SELECT key FROM urls);

UPDATE urls SET target = twin FROM respelled WHERE target = named AND key <> twin;
UPDATE history SET target = twin FROM respelled WHERE target = named AND key <> twin;

-- The URLs that redirect in vain and so keep their last page; none is known yet.
CREATE TABLE kept_pages (key BIGINT, fault VARCHAR);

CREATE VIEW page_urls AS
FROM urls WHERE can_be_page AND (state <> 'redirect' OR key IN (SELECT key FROM kept_pages));

-- The addresses that a site on disk answers, with the URL of the file that each gives; none is known yet.
CREATE TABLE served (loose_key BIGINT, path_key BIGINT, key BIGINT);

-- ## served
-- In:  scanned_addresses, urls.
-- Out: added to served, a row per address. A redirect in urls that leads to one now leads to its file.
INSERT INTO served
SELECT loose_key, min(path_key), arg_min(key, (precedence, key))
FROM scanned_addresses SEMI JOIN urls USING (key)
GROUP BY loose_key;

INSERT INTO served
SELECT link.loose_key, min(link.path_key), min(plain.key)
FROM (FROM scanned_addresses ANTI JOIN served USING (loose_key)) AS link
JOIN served AS plain ON plain.loose_key = same_as
GROUP BY link.loose_key;

UPDATE urls SET target = served.key
FROM served
WHERE served.loose_key = loose_target AND target NOT IN (SELECT key FROM urls);

-- ## chains
-- In:  urls, kept_pages.
-- Out: web_chains, a row per URL that redirects, with where to. Its fallback is the last URL on the way so far
--      that has a page to fall back on. Returns the number that point at another redirect.
CREATE OR REPLACE TABLE web_chains AS
SELECT key, target, loose_target, if(can_be_page, key, NULL) AS fallback
FROM urls ANTI JOIN kept_pages USING (key)
WHERE state = 'redirect' AND dump_doc IS NULL;

SELECT count(*) FROM web_chains SEMI JOIN web_chains AS next ON next.key = web_chains.target;

-- ## jump
-- In:  web_chains.
-- Out: web_chains, each pointing twice as far along. Returns the number that still point at a redirect.
CREATE OR REPLACE TABLE web_chains AS
SELECT
    own.key,
    if(next.key IS NULL, own.target, next.target) AS target,
    if(next.key IS NULL, own.loose_target, next.loose_target) AS loose_target,
    coalesce(next.fallback, own.fallback) AS fallback
FROM web_chains AS own LEFT JOIN web_chains AS next ON next.key = own.target;

SELECT count(*) FROM web_chains SEMI JOIN web_chains AS next ON next.key = web_chains.target;

-- ## ends
-- In:  web_chains after their last jump, urls, page_urls, loose_names.
-- Out: web_ends, a row per redirect, with the URL or dump's page that it reaches, or the fault that stops it.
--      Added to kept_pages: the last fallback of each faulty chain, and every fallback within a loop.
--      Returns the number added.
CREATE OR REPLACE TABLE web_ends AS
SELECT
    key,
    target,
    fallback,
    loose_names.doc_id AS dump_doc,
    CASE
        WHEN dump_doc IS NOT NULL OR target IN (SELECT key FROM page_urls) THEN NULL
        WHEN target IN (SELECT key FROM web_chains) THEN 'redirect loop'
        WHEN target IN (SELECT key FROM urls) THEN 'redirect to an unindexed page'
        ELSE 'broken redirect'
    END AS fault
FROM web_chains LEFT JOIN loose_names ON loose_key = loose_target;

INSERT INTO kept_pages
SELECT key, fault FROM web_ends WHERE key IN (SELECT fallback FROM web_ends WHERE fault IS NOT NULL);

-- ## renderings
-- In:  captures, history.
-- Out: added to renderings, a row per URL and moment of its history that has a rendered text: the best one.
CREATE TABLE rendered AS
SELECT key, moment, outcome, doc_id, tie FROM captures WHERE outcome > 'revisit'::outcome AND is_past(moment);

-- Errors and redirects are among the moments, since a browser renders those too.
CREATE TABLE moments AS SELECT DISTINCT key, moment FROM history SEMI JOIN rendered USING (key);

INSERT INTO renderings
SELECT key, nearest, doc_id
FROM (
    SELECT
        rendered.*,
        if(
            later.moment - rendered.moment < rendered.moment - earlier.moment,
            later.moment,
            coalesce(earlier.moment, later.moment)
        ) AS nearest
    FROM rendered
    ASOF LEFT JOIN moments AS earlier ON earlier.key = rendered.key AND rendered.moment >= earlier.moment
    ASOF LEFT JOIN moments AS later ON later.key = rendered.key AND rendered.moment <= later.moment
)
WHERE nearest IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY key, nearest ORDER BY outcome, abs(moment - nearest), tie) = 1;

DROP TABLE rendered;
DROP TABLE moments;

-- ## pages
-- In:  page_urls, history, renderings.
-- Out: web_pages, a row per page, under the doc id of the candidate that gives its text.
--      $path, a row per page whose text is another URL's: its new id, from $end_doc, and that candidate.
--      Returns their number.
CREATE TABLE chosen AS
SELECT
    page_urls.key,
    latest,
    history.moment,
    source,
    history.doc_id AS links_doc,
    coalesce(own.doc_id, original.doc_id, history.doc_id) AS text_doc,
    source_key <> page_urls.key AS is_borrowed,
    is_borrowed AND own.doc_id IS NULL AS is_copy,
    page_age > 1 AS is_gone,
    captures,
    first_seen
FROM page_urls
JOIN history ON history.key = page_urls.key AND age = page_age
LEFT JOIN renderings AS own ON own.key = history.key AND own.moment = history.moment
LEFT JOIN renderings AS original ON original.key = source_key AND original.moment = source_moment;

CREATE TABLE copies AS
SELECT key, $end_doc::BIGINT + row_number() OVER (ORDER BY text_doc, key) - 1 AS doc_id, text_doc AS source_doc
FROM chosen
WHERE is_copy;

CREATE VIEW web_pages AS
SELECT chosen.*, coalesce(copies.doc_id, text_doc) AS doc_id FROM chosen LEFT JOIN copies USING (key);

COPY (SELECT doc_id, source_doc FROM copies ORDER BY doc_id) TO $path (FORMAT parquet, COMPRESSION zstd);

-- ## names
-- In:  web_pages, web_ends, urls, captures, loose_names, dump_urls.
-- Out: url_targets, a row per captured URL that leads to a page: its own, a redirect's, or a dump's at that address.
--      $path, the same with each URL's hashes. aliases, those that are rows of the table redirects.
CREATE TABLE url_targets AS
SELECT key, latest, doc_id, false AS is_alias, is_gone, false AS redirects FROM web_pages
UNION ALL
SELECT web_ends.key, urls.latest, coalesce(web_ends.dump_doc, web_pages.doc_id), true, false, true
FROM web_ends JOIN urls USING (key) LEFT JOIN web_pages ON web_pages.key = web_ends.target
WHERE fault IS NULL
UNION ALL
SELECT key, latest, dump_doc, true, false, state = 'redirect' AND dump_doc IS NOT DISTINCT FROM loose_names.doc_id
FROM urls LEFT JOIN loose_names ON loose_key = loose_target
WHERE dump_doc IS NOT NULL;

COPY (
    SELECT
        url_targets.key, loose_key, path_key, host, url_targets.doc_id, is_alias, is_gone,
        starts_with(url, 'https:') AS is_https, twin_key
    FROM captures JOIN url_targets ON latest = position
    UNION ALL
    SELECT
        served.loose_key, served.loose_key, served.path_key, host, url_targets.doc_id, true, is_gone,
        starts_with(url, 'https:'), NULL
    FROM captures JOIN url_targets ON latest = position JOIN served ON served.key = url_targets.key
) TO $path (FORMAT parquet, COMPRESSION zstd);

CREATE TABLE aliases AS
SELECT url_targets.key, url, url_targets.doc_id
FROM captures JOIN url_targets ON latest = position ANTI JOIN dump_urls USING (url)
WHERE redirects;

-- ## docs
-- In:  web_pages, page_urls, history, url_targets, loose_names, captures, the macros of url_signals.
-- Out: web_docs, a row per web page, with the columns that depend on neither links nor views.

-- A page went at the first error after its capture, or the first redirect there that reaches no other page.
-- The redirect that it has now is one of those, even if the next URL in its loop is indexed.
CREATE TABLE departures AS
SELECT page_urls.key, time_of(min(moment)) AS gone_at
FROM (FROM page_urls WHERE page_age > 1) AS page_urls
JOIN history ON history.key = page_urls.key AND age < page_age
JOIN url_targets AS own ON own.key = page_urls.key
LEFT JOIN url_targets AS reached ON reached.key = history.target
LEFT JOIN loose_names ON loose_names.loose_key = history.loose_target
WHERE outcome = 'gone'
    OR history.target = page_urls.target
    OR coalesce(reached.doc_id, loose_names.doc_id, own.doc_id) = own.doc_id
GROUP BY page_urls.key;

-- Only these differ from the address of their source, which spares the others a join on long strings.
CREATE TABLE own_addresses AS
SELECT web_pages.key, url, host FROM captures JOIN web_pages ON latest = position WHERE is_borrowed;

-- A crawled article's title is one segment, as it is in a dump. Only Wikimedia's hosts are known to be wikis.
CREATE MACRO with_title_as_segment(url) AS regexp_replace(
    url,
    '^(https?://(?:[^/]*\.)?(?:wik(?:ipedia|tionary|ibooks|inews|iquote|isource|iversity|ivoyage|imedia|idata)'
        || '|mediawiki)\.org/wiki/)[^?]+',
    '\1title'
);

CREATE VIEW web_docs AS
WITH addressed AS (
    SELECT
        web_pages.*,
        gone_at,
        coalesce(own.url, record.url) AS url,
        coalesce(own.host, record.host) AS host,
        title, language, length, content_digest, mime, filename, "offset"
    FROM captures AS record
    JOIN web_pages ON source = position
    LEFT JOIN own_addresses AS own ON own.key = web_pages.key
    LEFT JOIN departures ON departures.key = web_pages.key
)
SELECT
    doc_id,
    links_doc,
    host AS site,
    left(md5(url), 16) AS key,
    url,
    host,
    if(trim(title) <> '', title, url) AS title,
    'web' AS source,
    slash_depth(with_title_as_segment(url)) AS slash_depth,
    if(slash_depth = 0, 'main', 'article') AS kind,
    language,
    NULL::BIGINT AS page_id,
    NULL::BIGINT AS revision_id,
    NULL::INTEGER AS namespace,
    time_of(moment) AS timestamp,
    length,
    content_digest,
    is_wiki(host) AS is_wiki,
    captures,
    first_seen,
    gone_at,
    mime,
    filename AS warc_filename,
    "offset" AS warc_record_offset
FROM addressed;

-- ## skipped
-- In:  urls, aliases, web_ends, kept_pages, web_pages, revisits; the numbers of $records, $revisits and $rendered.
-- Out: a row per reason, with the records that are neither a page nor a row of redirects.
WITH faults AS (
    SELECT key, fault FROM web_ends WHERE fault IS NOT NULL UNION ALL FROM kept_pages
), latest AS (
    SELECT
        CASE
            WHEN dump_doc IS NOT NULL THEN 'also in a dump'
            WHEN state = 'noindex' THEN 'noindex'
            WHEN state = 'gone' THEN 'status 404 or 410'
            ELSE fault
        END AS reason
    FROM urls ANTI JOIN aliases USING (key) LEFT JOIN faults USING (key)
), counted AS (
    SELECT reason, count(*) AS records FROM latest WHERE reason IS NOT NULL GROUP BY reason
    UNION ALL
    SELECT 'page no longer live', count(*)
    FROM urls ANTI JOIN aliases USING (key)
    WHERE page_age IS NOT NULL AND NOT can_be_page
    UNION ALL
    SELECT 'revisit without its original', $revisits - count(*) FROM revisits
    UNION ALL
    SELECT
        unnest(['rendered text joined to its page', 'rendered text not used']),
        unnest([count(DISTINCT text_doc), $rendered - count(DISTINCT text_doc)])
    FROM web_pages
    WHERE text_doc <> links_doc
)
FROM (
    FROM counted
    UNION ALL
    SELECT 'superseded', $records - sum(records) - (SELECT count(*) FROM chosen) - (SELECT count(*) FROM aliases)
    FROM counted
)
WHERE records > 0;

-- ## redirects
-- In:  aliases.
-- Out: $path, a file of the table redirects: a row per URL whose latest capture redirects to a page.
COPY (
    SELECT url, NULL::VARCHAR AS title, doc_id FROM aliases ORDER BY doc_id, key
) TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 32768);
