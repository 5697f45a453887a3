-- In:  carried after the walk of labels, label_names, included, uses, typed_labels, docs.
-- Out: given_labels, a row per directly used title key and label that it gives.
--      memberships, a row per page and category, with repeats. Returns a bound on their number.
CREATE TABLE given_labels AS
SELECT key, category, direct_uses
FROM carried JOIN included USING (page) JOIN label_names USING (cargo)
WHERE direct_uses > 0;

CREATE VIEW memberships AS
FROM (
    FROM typed_labels
    UNION ALL
    SELECT doc_id, category FROM uses JOIN given_labels USING (key) WHERE NOT conditional
)
SEMI JOIN docs USING (doc_id)
WHERE category IS NOT NULL;

SELECT (SELECT count(*) FROM scanned_labels) + (SELECT coalesce(sum(direct_uses), 0) FROM given_labels);
