-- Which entries of the dumps are pages, and which page each title leads to.

-- ## url_signals
-- In:  nothing.
-- Out: macros for the signals that a page has by its address.

-- The non-empty segments of the path, and one for a query.
CREATE MACRO slash_depth(url) AS (
    len(regexp_extract_all(regexp_extract(url, '://[^/?#]*([^?#]*)', 1), '[^/]+'))
    + regexp_matches(url, '^[^#]*\?[^#]')::INTEGER
)::INTEGER;

CREATE MACRO is_wiki(host) AS ends_with('.' || rtrim(lower(host), '.'), '.wikipedia.org');

-- ## no_dumps
-- In:  nothing.
-- Out: $titles, $page_ids, $loose_names and dump_urls without a row, for inputs that hold no dump.
COPY (SELECT NULL::BIGINT AS key, NULL::BIGINT AS doc_id LIMIT 0) TO $titles (FORMAT parquet);

COPY (
    SELECT NULL::VARCHAR AS site, NULL::BIGINT AS page_id, NULL::BIGINT AS doc_id LIMIT 0
) TO $page_ids (FORMAT parquet);

COPY (SELECT NULL::BIGINT AS loose_key, NULL::BIGINT AS doc_id LIMIT 0) TO $loose_names (FORMAT parquet);

CREATE TABLE dump_urls (url VARCHAR);

-- ## hops
-- In:  current_entries.
-- Out: hops, a row per redirect of any namespace, with the title key that it points at.
CREATE TABLE hops AS
SELECT position, key, target, url IS NOT NULL AS has_url FROM current_entries WHERE is_redirect;

-- ## hops_with_tables
-- In:  current_entries, wikis, redirect_rows.
-- Out: the same, where the table redirect has the targets of the rows of the table page.
CREATE TABLE hops AS
SELECT position, key, if(is_listing, listed, target) AS target, url IS NOT NULL AS has_url
FROM current_entries JOIN wikis USING (site)
LEFT JOIN (
    SELECT wiki, page_id, arg_max_null(target, (file_index << 32) + file_row_number) AS listed
    FROM redirect_rows
    GROUP BY wiki, page_id
) USING (wiki, page_id)
WHERE is_redirect;

-- ## redirect_chains
-- In:  hops.
-- Out: chains, a row per redirect that points at another redirect. Returns their number.
CREATE TABLE chains AS
SELECT key, target FROM hops SEMI JOIN hops AS next ON next.key = hops.target;

-- ## redirect_jump
-- In:  chains.
-- Out: chains, each pointing twice as far along, but no further than the chain's last redirect.
CREATE OR REPLACE TABLE chains AS
SELECT chains.key, coalesce(next.target, chains.target) AS target
FROM chains LEFT JOIN chains AS next ON next.key = chains.target;

-- ## redirect_ends
-- In:  current_entries, hops, chains after their last jump.
-- Out: redirect_ends, a row per redirect, with the page that it reaches or the fault that stops it.
--      page is the position of the entry at its end, indexed or not.
CREATE TABLE redirect_ends AS
WITH chain_ends AS (
    SELECT chains.key, last.target, chains.target IN (SELECT key FROM chains) AS loops
    FROM chains JOIN hops AS last ON last.key = chains.target
), followed AS (
    SELECT position, key, has_url, loops, if(loops IS NULL, hops.target, chain_ends.target) AS target
    FROM hops LEFT JOIN chain_ends USING (key)
)
SELECT
    position,
    followed.key,
    has_url,
    page,
    doc_id,
    CASE
        WHEN loops THEN 'redirect loop'
        WHEN page IS NULL THEN 'broken redirect'
        WHEN doc_id IS NULL THEN 'redirect to an unindexed page'
    END::ENUM ('redirect loop', 'broken redirect', 'redirect to an unindexed page') AS fault
FROM followed
LEFT JOIN (SELECT key, position AS page, doc_id FROM current_entries WHERE NOT is_redirect) AS pages
    ON pages.key = target;

DROP TABLE hops;

-- ## docs
-- In:  current_entries, splits, the macros of url_signals.
-- Out: dump_docs, a row per page of the dumps, with the columns that depend on neither links nor views.
CREATE VIEW dump_docs AS
WITH sites AS (
    -- A title is one segment, whatever slashes it holds, so any word can stand in for it.
    SELECT file_index, slash_depth(base_url || 'Title') AS slash_depth, is_wiki(host) AS is_wiki
    FROM splits
)
SELECT
    doc_id,
    doc_id AS links_doc,
    site,
    coalesce(site || ':' || page_id, left(md5(url), 16)) AS key,
    url,
    host,
    title,
    'mediawiki' AS source,
    if(current_entries.key = main_page, 'main', 'article') AS kind,
    language,
    page_id,
    revision_id,
    namespace,
    timestamp,
    length,
    content_digest,
    slash_depth,
    is_wiki,
    NULL::BIGINT AS captures,
    NULL::TIMESTAMP AS first_seen,
    NULL::TIMESTAMP AS gone_at,
    NULL::VARCHAR AS mime,
    NULL::VARCHAR AS warc_filename,
    NULL::BIGINT AS warc_record_offset
FROM current_entries JOIN sites USING (file_index)
WHERE doc_id IS NOT NULL;

-- ## names
-- In:  current_entries, redirect_ends.
-- Out: $titles, $page_ids and $loose_names, a row per title key, page id and loose key that leads to a page:
--      those of the pages, and of the redirects in the chosen namespaces. dump_urls, their URLs.
CREATE TABLE names AS
SELECT
    key, loose_key, is_redirect, file_index::INTEGER AS file_index, page_id,
    coalesce(entry.doc_id, ends.doc_id) AS doc_id
FROM current_entries AS entry
LEFT JOIN (SELECT position, doc_id FROM redirect_ends WHERE has_url AND doc_id IS NOT NULL) AS ends USING (position)
WHERE coalesce(entry.doc_id, ends.doc_id) IS NOT NULL;

COPY (SELECT key, doc_id FROM names) TO $titles (FORMAT parquet, DICTIONARY_SIZE_LIMIT 0);

COPY (
    SELECT site, page_id, doc_id FROM names JOIN splits USING (file_index) WHERE page_id IS NOT NULL
) TO $page_ids (FORMAT parquet, DICTIONARY_SIZE_LIMIT 512);

-- Where titles share a loose key, a page goes before a redirect, and then their own keys decide.
COPY (
    SELECT loose_key, arg_min(doc_id, (is_redirect::BIGINT << 62) + (key >> 2)) AS doc_id
    FROM names
    WHERE loose_key IS NOT NULL
    GROUP BY loose_key
) TO $loose_names (FORMAT parquet, DICTIONARY_SIZE_LIMIT 0);

DROP TABLE names;

CREATE VIEW dump_urls AS
SELECT url FROM current_entries ANTI JOIN (FROM redirect_ends WHERE doc_id IS NULL) USING (position);

-- ## includable
-- In:  current_entries, redirect_ends.
-- Out: $path, a row per title key of any namespace that leads to a page of any namespace:
--      that page's position among the entries, and its doc id if it is indexed.
COPY (
    SELECT key, position AS page, doc_id FROM current_entries WHERE NOT is_redirect
    UNION ALL
    SELECT key, page, doc_id FROM redirect_ends WHERE page IS NOT NULL
) TO $path (FORMAT parquet, DICTIONARY_SIZE_LIMIT 0);

-- ## skipped
-- In:  superseded, redirect_ends.
-- Out: a row per reason, with the candidate pages and redirects with a URL that it kept out.
SELECT reason, count(*)
FROM (
    SELECT 'superseded' AS reason FROM superseded WHERE was_wanted
    UNION ALL
    SELECT fault::VARCHAR FROM redirect_ends WHERE has_url AND fault IS NOT NULL
)
GROUP BY reason
ORDER BY reason;

-- ## reaching
-- In:  entries, redirect_ends.
-- Out: reaching, a row per redirect that has a URL and reaches a page. Returns their number.
CREATE VIEW reaching_ends AS SELECT position, doc_id FROM redirect_ends WHERE has_url AND doc_id IS NOT NULL;

CREATE VIEW reaching AS
SELECT ends.doc_id, position, url, title FROM entries JOIN reaching_ends AS ends USING (position) WHERE is_redirect;

SELECT count(*) FROM reaching_ends;

-- ## redirects
-- In:  reaching.
-- Out: $path, a file of the table redirects.
COPY (
    SELECT url, title, doc_id FROM reaching ORDER BY doc_id, position
) TO $path (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 0, ROW_GROUP_SIZE 32768);

-- ## no_web
-- In:  nothing.
-- Out: $urls and $copies without a row, for inputs that hold no web archive.
COPY (
    SELECT
        0::BIGINT AS key, 0::BIGINT AS loose_key, 0::BIGINT AS path_key, '' AS host, 0::BIGINT AS doc_id,
        false AS is_alias, false AS is_gone, false AS is_https, 0::BIGINT AS twin_key
    LIMIT 0
) TO $urls (FORMAT parquet);

COPY (SELECT 0::BIGINT AS doc_id, 0::BIGINT AS source_doc LIMIT 0) TO $copies (FORMAT parquet);

-- ## write
-- In:  all_docs, the pages of the dumps and of the web; $language, for those that declare none.
-- Out: $path, a row per page.
COPY (SELECT * REPLACE (coalesce(language, $language::VARCHAR) AS language) FROM all_docs) TO $path
(FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 512, ROW_GROUP_SIZE 16384);

-- ## hosts
-- In:  docs.
-- Out: a row for each of the five hosts with the most pages: its name, and the number of all hosts.
SELECT host, count(*) OVER () FROM docs GROUP BY host ORDER BY count(*) DESC, host LIMIT 5;
