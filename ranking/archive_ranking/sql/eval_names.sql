-- In:  names, a row per published page and redirect, with its keys.
-- Out: $docs, $titles, $page_ids, $loose_names and $urls, as resolve_names and web_names write them.
CREATE VIEW docs AS
SELECT doc_id, site, host, if(is_web, 'web', 'mediawiki') AS source FROM names WHERE NOT is_alias;

COPY docs TO $docs (FORMAT parquet);

COPY (SELECT key, doc_id FROM names WHERE NOT is_web) TO $titles (FORMAT parquet);

COPY (SELECT site, page_id, doc_id FROM names WHERE page_id IS NOT NULL) TO $page_ids (FORMAT parquet);

COPY (
    SELECT loose_key, arg_min(doc_id, (is_alias::BIGINT << 62) + (key >> 2)) AS doc_id
    FROM names
    WHERE NOT is_web
    GROUP BY loose_key
) TO $loose_names (FORMAT parquet);

COPY (
    SELECT key, loose_key, path_key, host, doc_id, is_alias, is_gone, is_https FROM names WHERE is_web
) TO $urls (FORMAT parquet);
