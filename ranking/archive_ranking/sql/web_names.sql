-- In:  web_pages, web_ends, urls, captures, loose_names, dump_urls.
-- Out: leads, a row per captured URL that leads to a page: its own, a redirect's, or a dump's at that address.
--      $path, the same with each URL's hashes. aliases, those that are rows of the table redirects.
CREATE TABLE leads AS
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
        leads.key, loose_key, path_key, host, leads.doc_id, is_alias, is_gone,
        starts_with(url, 'https:') AS is_https
    FROM captures JOIN leads ON latest = position
) TO $path (FORMAT parquet, COMPRESSION zstd);

CREATE TABLE aliases AS
SELECT leads.key, url, leads.doc_id
FROM captures JOIN leads ON latest = position ANTI JOIN dump_urls USING (url)
WHERE redirects;
