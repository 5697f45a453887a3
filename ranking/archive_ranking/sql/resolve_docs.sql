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
