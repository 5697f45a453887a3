-- In:  live_offers, live_articles, live_nesting, scanned_labels, splits.
-- Out: typed_labels, a row per label in a page's own text. A label is a category, or NULL for disambiguation.
--      label_names, a number for each label that a template gives.
--      frontier and steps, for a walk that carries those numbers up through unconditional uses.
CREATE VIEW typed_labels AS
SELECT first_doc + doc AS doc_id, category FROM scanned_labels JOIN splits USING (file_index);

-- A category in a branch is mostly for tracking errors, while __DISAMBIG__ in one mostly tests the namespace.
CREATE TABLE offered_labels AS
SELECT page, if(is_category, category, NULL) AS category
FROM live_offers
WHERE is_disambiguation OR (is_category AND NOT conditional)
UNION
SELECT page, category FROM typed_labels JOIN live_articles USING (doc_id);

CREATE TABLE label_names AS
SELECT row_number() OVER () AS cargo, category FROM (SELECT DISTINCT category FROM offered_labels);

CREATE OR REPLACE TABLE frontier AS
SELECT cargo, page
FROM offered_labels JOIN label_names ON label_names.category IS NOT DISTINCT FROM offered_labels.category;

CREATE OR REPLACE VIEW steps AS SELECT child AS page, parent AS next FROM live_nesting WHERE NOT conditional;
