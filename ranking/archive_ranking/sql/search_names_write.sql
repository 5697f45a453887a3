-- In:  folded.
-- Out: $path, the table search_names: a row per title and alias, sorted by its folded form.
COPY (
    SELECT name, doc_id, title, is_alias FROM folded WHERE name <> '' ORDER BY name, doc_id, title
) TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 8192);
