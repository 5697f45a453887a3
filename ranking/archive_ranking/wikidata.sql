-- Each page's Wikidata item.

-- ## items
-- In:  scanned_wikidata_ids, splits, docs, titles.
-- Out: $path, a row per page that has an id. Returns their number.
COPY (
    WITH claims AS (
        SELECT site, page_id, key, revision_id, file_index, file_row_number, wikidata_id[2:]::BIGINT AS item
        FROM scanned_wikidata_ids JOIN splits USING (file_index)
        WHERE regexp_full_match(wikidata_id, 'Q[1-9][0-9]{0,17}')
    ), placed AS (
        -- A redirect may have an item of its own, which is not its target's.
        SELECT doc_id, claims.* FROM claims JOIN docs USING (site, page_id)
        UNION ALL
        SELECT doc_id, claims.* FROM claims JOIN titles USING (key) WHERE page_id IS NULL
    )
    SELECT doc_id, item
    FROM placed
    QUALIFY row_number() OVER (
        PARTITION BY doc_id ORDER BY revision_id DESC NULLS FIRST, file_index DESC, file_row_number DESC
    ) = 1
) TO $path (FORMAT parquet, COMPRESSION zstd);

-- ## restore
-- In:  pages.
-- Out: $path, the same rows as above.
COPY (SELECT doc_id, wikidata_id[2:]::BIGINT AS item FROM pages WHERE wikidata_id IS NOT NULL) TO $path (FORMAT parquet);

-- ## no_items
-- In:  nothing.
-- Out: items without a row.
CREATE TABLE items (doc_id BIGINT, item BIGINT);
