-- What pages get from the templates that they include: links, categories and their kind.

-- ## none
-- In:  nothing.
-- Out: memberships and marked without a row, for inputs that hold no wiki's text.
CREATE VIEW memberships AS SELECT NULL::BIGINT AS doc_id, NULL::VARCHAR AS category LIMIT 0;
CREATE VIEW marked AS SELECT NULL::BIGINT AS doc_id LIMIT 0;

-- ## included
-- In:  scanned_uses, scanned_parents, scanned_transcluded, scanned_labels, splits, includable.
-- Out: uses and transcluded, the scanned rows under ids that hold across splits.
--      included, a row per title key that anything includes, with the page that it leads to.
--      typed_labels, a row per label in a page's own text. A label is a category, or NULL for disambiguation.
--      Returns the number of included keys.
CREATE VIEW uses AS
SELECT first_doc + doc AS doc_id, target AS key, conditional FROM scanned_uses JOIN splits USING (file_index);

CREATE VIEW transcluded AS
SELECT
    (file_index << 32) + entry AS page,
    kind = 0 AS is_source,
    kind = 1 AS is_link,
    kind = 2 AS is_use,
    kind = 3 AS is_category,
    kind = 4 AS is_disambiguation,
    target AS key,
    conditional,
    category
FROM scanned_transcluded;

CREATE VIEW typed_labels AS
SELECT first_doc + doc AS doc_id, category FROM scanned_labels JOIN splits USING (file_index);

CREATE TABLE included AS
SELECT key, page, doc_id, direct_uses, in_category
FROM includable
JOIN (
    SELECT key, count(*) FILTER (is_direct) AS direct_uses, bool_or(in_category) AS in_category
    FROM (
        SELECT target AS key, true AS is_direct, false AS in_category FROM scanned_uses
        UNION ALL
        SELECT template, false, true FROM scanned_parents WHERE template IS NOT NULL
        UNION ALL
        SELECT key, false, false FROM transcluded WHERE is_use
    )
    GROUP BY key
) USING (key);

-- ## none_included
-- In:  typed_labels, docs.
-- Out: memberships and marked, of the pages' own labels, and $uses, $links and $parents without a row.
--      Returns a bound on the number of memberships.
CREATE VIEW memberships AS FROM typed_labels SEMI JOIN docs USING (doc_id) WHERE category IS NOT NULL;
CREATE VIEW marked AS SELECT DISTINCT doc_id FROM typed_labels SEMI JOIN docs USING (doc_id) WHERE category IS NULL;

COPY (SELECT 0::BIGINT AS src, 0 AS template LIMIT 0) TO $uses (FORMAT parquet);
COPY (SELECT 0 AS template, 0::BIGINT AS dst, 0::BIGINT AS uses LIMIT 0) TO $links (FORMAT parquet);
COPY (SELECT 0::BIGINT AS key, '' AS category LIMIT 0) TO $parents (FORMAT parquet);

SELECT count(*) FROM scanned_labels;

-- ## nesting
-- In:  included, transcluded, uses.
-- Out: whole_articles, a row per included page that has no rows in transcluded, and so gives all that it has itself.
--      nesting, a row per use of one included page by another.
CREATE TABLE whole_articles AS
SELECT DISTINCT page, doc_id
FROM included ANTI JOIN (SELECT page FROM transcluded WHERE is_source) USING (page)
WHERE doc_id IS NOT NULL;

CREATE TABLE nesting AS
SELECT parent, page AS child, conditional
FROM (
    SELECT page AS parent, key, conditional FROM transcluded WHERE is_use
    UNION ALL
    SELECT page, key, conditional FROM uses JOIN whole_articles USING (doc_id)
)
JOIN included USING (key);

-- ## walk_down
-- In:  included, nesting.
-- Out: frontier and steps, for a walk from the templates that pages use down to all that those include.
CREATE TABLE frontier AS SELECT DISTINCT 0 AS item, page FROM included WHERE direct_uses > 0 OR in_category;

CREATE VIEW steps AS SELECT parent AS page, child AS next FROM nesting;

-- ## walk_start
-- In:  frontier, distinct pairs of an item and the page where it starts.
-- Out: reached, a row per item and page that it has reached.
CREATE OR REPLACE TABLE reached AS FROM frontier;

-- ## walk_step
-- In:  frontier, the rows that the last step added to reached; steps, from each page to the next.
-- Out: frontier and reached, one step later. No item enters a page twice, so loops end.
--      Returns the number of new rows.
CREATE OR REPLACE TABLE frontier AS
FROM (SELECT DISTINCT item, next AS page FROM frontier JOIN steps USING (page))
ANTI JOIN reached USING (item, page);

INSERT INTO reached FROM frontier;

-- ## in_use
-- In:  reached after the walk down, transcluded, nesting, whole_articles.
-- Out: live_transcluded, live_nesting and live_articles, their rows for the templates that some page reaches.
CREATE TABLE live AS SELECT page FROM reached;

CREATE VIEW live_transcluded AS FROM transcluded SEMI JOIN live USING (page);
CREATE TABLE live_nesting AS FROM nesting SEMI JOIN live ON page = parent;
CREATE TABLE live_articles AS FROM whole_articles SEMI JOIN live USING (page);

DROP TABLE nesting;

-- ## walk_links
-- In:  live_transcluded, live_articles, live_nesting, scanned_links, splits, titles.
-- Out: frontier and steps, for a walk that carries each link's doc id up to the templates that include it.
--      Conditions are ignored: most links in a branch do show.
CREATE OR REPLACE TABLE frontier AS
SELECT DISTINCT titles.doc_id AS item, page
FROM (
    SELECT page, key FROM live_transcluded WHERE is_link
    UNION ALL
    SELECT page, target
    FROM scanned_links JOIN splits USING (file_index) JOIN live_articles ON doc_id = first_doc + doc
)
JOIN titles USING (key);

CREATE OR REPLACE VIEW steps AS SELECT child AS page, parent AS next FROM live_nesting;

-- ## uses
-- In:  reached after the walk of links, included, uses, docs.
-- Out: linking, a row per directly used template that gives links, with a number that is quick to join on.
--      $path, a row per use of one of them by a page.
CREATE TABLE linking AS
SELECT page, row_number() OVER (ORDER BY page)::INTEGER AS template
FROM (SELECT DISTINCT page FROM reached)
SEMI JOIN (FROM included WHERE direct_uses > 0) USING (page);

CREATE TABLE linking_keys AS SELECT key, template FROM included JOIN linking USING (page);

COPY (
    SELECT doc_id AS src, template FROM uses JOIN linking_keys USING (key) SEMI JOIN docs USING (doc_id)
) TO $path (FORMAT parquet, DICTIONARY_SIZE_LIMIT 0);

-- ## links
-- In:  reached after the walk of links, linking, template_uses.
-- Out: $path, a row per template and page that it links to, with the number of the template's uses.
--      Returns the number of templates.
CREATE TABLE use_counts AS
SELECT page, template, uses
FROM linking JOIN (SELECT template, count(*) AS uses FROM template_uses GROUP BY template) USING (template);

COPY (
    SELECT template, item AS dst, uses FROM reached JOIN use_counts USING (page)
) TO $path (FORMAT parquet, DICTIONARY_SIZE_LIMIT 0);

SELECT count(*) FROM use_counts;

-- ## walk_labels
-- In:  live_transcluded, live_articles, live_nesting, typed_labels.
-- Out: label_names, a number for each label that a template gives.
--      frontier and steps, for a walk that carries those numbers up through unconditional uses.
-- A category in a branch is mostly for tracking errors, while __DISAMBIG__ in one mostly tests the namespace.
CREATE TABLE template_labels AS
SELECT page, if(is_category, category, NULL) AS category
FROM live_transcluded
WHERE is_disambiguation OR (is_category AND NOT conditional)
UNION
SELECT page, category FROM typed_labels JOIN live_articles USING (doc_id);

CREATE TABLE label_names AS
SELECT row_number() OVER () AS item, category FROM (SELECT DISTINCT category FROM template_labels);

CREATE OR REPLACE TABLE frontier AS
SELECT item, page
FROM template_labels JOIN label_names ON label_names.category IS NOT DISTINCT FROM template_labels.category;

CREATE OR REPLACE VIEW steps AS SELECT child AS page, parent AS next FROM live_nesting WHERE NOT conditional;

-- ## labels
-- In:  reached after the walk of labels, label_names, included, uses, typed_labels, docs.
-- Out: given_labels, a row per directly used title key and label that it gives.
--      marked, a row per page that its own text or a template marks as a disambiguation page.
--      memberships, a row per page and category, with repeats. Returns a bound on their number.
CREATE TABLE given_labels AS
SELECT key, category, direct_uses
FROM reached JOIN included USING (page) JOIN label_names USING (item)
WHERE direct_uses > 0;

CREATE VIEW memberships AS
FROM (
    FROM typed_labels
    UNION ALL
    SELECT doc_id, category FROM uses JOIN given_labels USING (key) WHERE NOT conditional
)
SEMI JOIN docs USING (doc_id)
WHERE category IS NOT NULL;

CREATE VIEW marked AS
FROM (
    SELECT doc_id FROM typed_labels WHERE category IS NULL
    UNION
    SELECT doc_id
    FROM uses SEMI JOIN (FROM given_labels WHERE category IS NULL) USING (key)
    WHERE NOT conditional
)
SEMI JOIN docs USING (doc_id);

SELECT (SELECT count(*) FROM scanned_labels) + (SELECT coalesce(sum(direct_uses), 0) FROM given_labels);

-- ## given_parents
-- In:  reached after the walk of labels, label_names, included.
-- Out: $path, a row per title key that a category page uses and category that it gives.
COPY (
    SELECT key, category
    FROM reached JOIN included USING (page) JOIN label_names USING (item)
    WHERE in_category AND category IS NOT NULL
) TO $path (FORMAT parquet, COMPRESSION zstd);

-- ## with_tables
-- In:  memberships, marked, replaced, table_categories, table_disambiguations.
-- Out: memberships and marked, in which the tables' rows replace the pages' own.
--      Returns the number of the tables' categories.
ALTER VIEW memberships RENAME TO own_memberships;
ALTER VIEW marked RENAME TO own_marked;

CREATE VIEW memberships AS
FROM own_memberships ANTI JOIN (FROM replaced WHERE of_categories) USING (doc_id)
UNION ALL
FROM table_categories;

CREATE VIEW marked AS
FROM own_marked ANTI JOIN (FROM replaced WHERE of_marks) USING (doc_id)
UNION ALL
FROM table_disambiguations;

SELECT count(*) FROM table_categories;

-- ## disambiguations
-- In:  marked.
-- Out: $path, a row per disambiguation page.
COPY marked TO $path (FORMAT parquet, COMPRESSION zstd);

-- ## categories_write
-- In:  memberships.
-- Out: $path, the table categories: a row per page and category.
COPY (
    SELECT DISTINCT doc_id, category FROM memberships ORDER BY doc_id, category
) TO $path (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1);
