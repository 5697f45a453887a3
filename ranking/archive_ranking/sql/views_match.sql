-- In:  view_rows, input_files, page_ids, titles.
-- Out: $path, a row per view row, with the page that its id leads to, or else its title, or NULL.
--      A row without a site belongs to $path_host. Only a row without a page keeps its name and keys,
--      and only one with a page its series.
COPY (
    SELECT
        input,
        if(view_rows.site = '', $path_host::VARCHAR, view_rows.site) AS site,
        view_rows.site = '' OR loose_key IS NOT NULL AS is_url,
        NULL::VARCHAR AS scope,
        day,
        coalesce(page_ids.doc_id, titles.doc_id) AS doc_id,
        page_ids.doc_id IS NULL AND titles.doc_id IS NULL AS missed,
        if(missed, coalesce(name, 'page id ' || view_rows.page_id, ''), NULL) AS unmatched_name,
        if(missed, view_rows.key, NULL) AS missed_key,
        if(missed, loose_key, NULL) AS missed_loose_key,
        views,
        rows,
        if(missed, NULL, series) AS series
    FROM (
        FROM view_rows
        -- The columns that no file need have.
        UNION ALL BY NAME SELECT NULL::BIGINT AS loose_key, NULL::STRUCT(day DATE, views BIGINT)[] AS series WHERE false
    ) AS view_rows
    JOIN input_files USING (file_index)
    LEFT JOIN page_ids ON page_ids.site = view_rows.site AND page_ids.page_id = view_rows.page_id
    LEFT JOIN titles USING (key)
) TO $path (FORMAT parquet);
