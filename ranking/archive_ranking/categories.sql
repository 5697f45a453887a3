-- Which categories each category is in.

-- ## category_pages
-- In:  scanned_entries, splits, includable.
-- Out: category_pages, a row per category, for the newest version of its page.
--      parents, still empty, for a row per page and parent, with repeats.
CREATE TABLE category_pages AS
SELECT page, site, host, page_id, category
FROM (
    SELECT (file_index << 32) + file_row_number AS page, file_index, page_id, category
    FROM scanned_entries
    WHERE category IS NOT NULL
)
SEMI JOIN includable USING (page)
JOIN splits USING (file_index);

CREATE TABLE parents (page BIGINT, parent VARCHAR);

-- ## of_texts
-- In:  scanned_parents, given_parents.
-- Out: parents, with those that the pages name and those that their templates give.
CREATE VIEW mentions AS SELECT (file_index << 32) + entry AS page, parent, template FROM scanned_parents;

INSERT INTO parents
SELECT page, parent FROM mentions WHERE parent IS NOT NULL
UNION ALL
SELECT page, category FROM mentions JOIN given_parents ON key = template;

-- ## no_targets
-- In:  nothing.
-- Out: link_targets without a row.
CREATE TABLE link_targets (wiki INTEGER, target_id BIGINT, category VARCHAR);

-- ## of_tables
-- In:  category_pages, parents, wikis, category_rows and its splits, link_targets.
-- Out: parents, in which the rows of categorylinks replace those of each page that has an id.
CREATE TABLE owners AS
SELECT page, wiki, page_id
FROM category_pages JOIN wikis USING (site) SEMI JOIN category_rows_splits USING (wiki)
WHERE page_id IS NOT NULL;

DELETE FROM parents WHERE page IN (SELECT page FROM owners);

INSERT INTO parents
SELECT page, coalesce(category, name)
FROM category_rows JOIN owners USING (wiki, page_id)
LEFT JOIN (SELECT wiki, target_id, category AS name FROM link_targets WHERE category IS NOT NULL)
    USING (wiki, target_id)
WHERE coalesce(category, name) <> '';

-- ## write
-- In:  category_pages, parents.
-- Out: $path, the table category_parents, in the order in which a tree is walked down.
COPY (
    SELECT DISTINCT host, category, parent
    FROM parents JOIN category_pages USING (page)
    ORDER BY host, parent, category
) TO $path (FORMAT parquet, COMPRESSION zstd);
