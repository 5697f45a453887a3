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

COPY (SELECT key, doc_id FROM names) TO $titles (FORMAT parquet, COMPRESSION zstd);

COPY (
    SELECT site, page_id, doc_id FROM names JOIN splits USING (file_index) WHERE page_id IS NOT NULL
) TO $page_ids (FORMAT parquet, COMPRESSION zstd);

-- Where titles share a loose key, a page goes before a redirect, and then their own keys decide.
COPY (
    SELECT loose_key, arg_min(doc_id, (is_redirect::BIGINT << 62) + (key >> 2)) AS doc_id
    FROM names
    WHERE loose_key IS NOT NULL
    GROUP BY loose_key
) TO $loose_names (FORMAT parquet, COMPRESSION zstd);

DROP TABLE names;

CREATE VIEW dump_urls AS
SELECT url FROM current_entries ANTI JOIN (FROM redirect_ends WHERE doc_id IS NULL) USING (position);
