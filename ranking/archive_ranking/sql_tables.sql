-- The rows of MediaWiki's own tables, under doc ids. Page ids and target ids hold only within a wiki.

-- ## absent
-- In:  nothing.
-- Out: a scanned table and its splits, both without a row. It has the columns of every such table.
CREATE TABLE {table} (
    wiki INTEGER, page_id BIGINT, target BIGINT, target_id BIGINT, key BIGINT, category VARCHAR
);

CREATE TABLE {table}_splits (wiki INTEGER);

-- ## known_ids
-- In:  entries, link_targets and the tables of rows.
-- Out: known_pages and known_targets, the ids that exist, 64 to a row, so that English Wikipedia's fit in
--      memory. ids_of_<table>, the ids that each row needs: one that names its target needs no target id.
CREATE MACRO id_bit(id) AS 1::UBIGINT << (id & 63)::UBIGINT;

CREATE MACRO is_unknown(id, bits) AS id IS NOT NULL AND coalesce(bits & id_bit(id), 0) = 0;

CREATE TABLE known_pages AS
SELECT wiki, page_id >> 6 AS block, bit_or(id_bit(page_id)) AS bits FROM entries GROUP BY ALL;

CREATE TABLE known_targets AS
SELECT wiki, target_id >> 6 AS block, bit_or(id_bit(target_id)) AS bits FROM link_targets GROUP BY ALL;

CREATE VIEW ids_of_redirect_rows AS SELECT wiki, page_id, NULL::BIGINT AS target_id FROM redirect_rows;
CREATE VIEW ids_of_disambiguations AS SELECT wiki, page_id, NULL::BIGINT AS target_id FROM disambiguations;

CREATE VIEW ids_of_link_rows AS
SELECT wiki, page_id, if(target IS NULL, target_id, NULL) AS target_id FROM link_rows;

CREATE VIEW ids_of_category_rows AS
SELECT wiki, page_id, if(category IS NULL, target_id, NULL) AS target_id FROM category_rows;

-- ## count
-- In:  one table's ids and splits, known_pages, known_targets, wikis.
-- Out: a row per wiki that has the table: its rows, and those with an unknown page id and target id.
WITH counts AS (
    SELECT
        ids.wiki,
        count(*) AS all_rows,
        count(*) FILTER (is_unknown(page_id, pages.bits)) AS unknown_pages,
        count(*) FILTER (is_unknown(target_id, targets.bits)) AS unknown_targets
    FROM ids_of_{table} AS ids
    LEFT JOIN known_pages AS pages ON pages.wiki = ids.wiki AND pages.block = page_id >> 6
    LEFT JOIN known_targets AS targets ON targets.wiki = ids.wiki AND targets.block = target_id >> 6
    GROUP BY ids.wiki
)
SELECT site, coalesce(all_rows, 0), coalesce(unknown_pages, 0), coalesce(unknown_targets, 0)
FROM wikis SEMI JOIN {table}_splits USING (wiki) LEFT JOIN counts USING (wiki)
ORDER BY site;

-- ## replaced
-- In:  docs, wikis, the tables' splits.
-- Out: owners and $path, a row per page of those wikis, with what the tables replace. No row can belong to
--      a page without an id, so it keeps what it has.
DROP TABLE known_pages;
DROP TABLE known_targets;

CREATE TABLE owners AS
SELECT
    doc_id,
    wiki,
    page_id,
    content_digest IS NOT NULL AS has_text,
    wiki IN (SELECT wiki FROM link_rows_splits) AS of_links,
    wiki IN (SELECT wiki FROM category_rows_splits) AS of_categories,
    wiki IN (SELECT wiki FROM disambiguations_splits) AS of_marks
FROM docs JOIN wikis USING (site)
WHERE page_id IS NOT NULL;

COPY (SELECT * EXCLUDE (page_id, has_text) FROM owners) TO $path (FORMAT parquet, COMPRESSION zstd);

-- ## categories
-- In:  category_rows, link_targets, owners.
-- Out: $path, a row per page and category.
CREATE TABLE category_names AS
SELECT DISTINCT wiki, target_id, category AS name FROM link_targets WHERE category IS NOT NULL;

COPY (
    SELECT doc_id, coalesce(category, name) AS category
    FROM category_rows JOIN owners USING (wiki, page_id) LEFT JOIN category_names USING (wiki, target_id)
    WHERE coalesce(category_rows.category, name) <> ''
) TO $path (FORMAT parquet, COMPRESSION zstd);

DROP TABLE category_names;

-- ## disambiguations
-- In:  disambiguations, owners.
-- Out: $path, a row per disambiguation page.
COPY (
    SELECT doc_id FROM owners SEMI JOIN disambiguations USING (wiki, page_id)
) TO $path (FORMAT parquet, COMPRESSION zstd);

-- ## links
-- In:  link_rows, link_targets, titles, owners.
-- Out: $path, a row per link from a page to another. Returns the number of pages whose links the tables
--      give, and of those without text.
-- Only the targets that lead to a page are held, and the rows stream past them.
CREATE TABLE target_pages AS SELECT wiki, target_id, doc_id AS dst FROM link_targets JOIN titles USING (key);

COPY (
    SELECT doc_id AS src, dst, has_text AS via_template
    FROM link_rows JOIN owners USING (wiki, page_id) JOIN target_pages USING (wiki, target_id)
    WHERE target IS NULL AND src <> dst
    UNION ALL
    SELECT owners.doc_id, titles.doc_id, has_text
    FROM link_rows JOIN owners USING (wiki, page_id) JOIN titles ON titles.key = target
    WHERE target IS NOT NULL AND owners.doc_id <> titles.doc_id
) TO $path (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 0);

SELECT count(*), count(*) FILTER (NOT has_text) FROM owners WHERE of_links;
