-- In:  matched, url_names.
-- Out: $path, the rows of matched. One without a page gets the page, and its scope, that its key or else its
--      loose key leads to as a URL.
COPY (
    SELECT
        input,
        site,
        is_url OR exact.doc_id IS NOT NULL AS is_url,
        coalesce(exact.scope, loose.scope) AS scope,
        day,
        coalesce(matched.doc_id, exact.doc_id, loose.doc_id) AS doc_id,
        unmatched_name,
        views,
        rows,
        series
    FROM matched
    LEFT JOIN url_names AS exact ON exact.name = missed_key
    LEFT JOIN url_names AS loose ON loose.name = missed_loose_key
) TO $path (FORMAT parquet);
