-- In:  one bound list per column, with an element per split.
-- Out: splits, a row per scanned split. file_index is its place in the lists.
CREATE TABLE splits AS
SELECT
    generate_subscripts($first_doc::BIGINT[], 1) - 1 AS file_index,
    unnest($first_doc::BIGINT[]) AS first_doc,
    unnest($site::VARCHAR[]) AS site,
    unnest($host::VARCHAR[]) AS host,
    unnest($base_url::VARCHAR[]) AS base_url,
    unnest($language::VARCHAR[]) AS language,
    unnest($main_page::BIGINT[]) AS main_page;
