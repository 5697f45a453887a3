-- In:  view_rows, input_files, page_ids, titles.
-- Out: $path, a row per view row, with the page that its id leads to, or else its title, or NULL.
COPY (
    SELECT
        input,
        view_rows.site,
        day,
        coalesce(page_ids.doc_id, titles.doc_id) AS doc_id,
        CASE WHEN page_ids.doc_id IS NULL AND titles.doc_id IS NULL
            THEN coalesce(name, 'page id ' || view_rows.page_id, '')
        END AS unmatched_name,
        views,
        rows
    FROM view_rows
    JOIN input_files USING (file_index)
    LEFT JOIN page_ids ON page_ids.site = view_rows.site AND page_ids.page_id = view_rows.page_id
    LEFT JOIN titles USING (key)
) TO $path (FORMAT parquet);
