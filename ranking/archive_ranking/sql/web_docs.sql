-- In:  web_pages, page_urls, history, leads, loose_names, captures, the macros of url_signals.
-- Out: web_docs, a row per web page, with the columns that depend on neither links nor views.

-- A page went at the first error after its capture, or the first redirect there that reaches no other page.
-- The redirect that it has now is one of those, even if the next URL in its loop is indexed.
CREATE TABLE departures AS
SELECT page_urls.key, time_of(min(moment)) AS gone_at
FROM (FROM page_urls WHERE page_age > 1) AS page_urls
JOIN history ON history.key = page_urls.key AND age < page_age
JOIN leads AS own ON own.key = page_urls.key
LEFT JOIN leads AS reached ON reached.key = history.target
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
