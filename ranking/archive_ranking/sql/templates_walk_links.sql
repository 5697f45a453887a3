-- In:  live_offers, live_articles, live_nesting, scanned_links, splits, titles.
-- Out: frontier and steps, for a walk that carries each link's doc id up to the templates that include it.
--      Conditions are ignored: most links in a branch do show.
CREATE OR REPLACE TABLE frontier AS
SELECT DISTINCT titles.doc_id AS cargo, page
FROM (
    SELECT page, key FROM live_offers WHERE is_link
    UNION ALL
    SELECT page, target
    FROM scanned_links JOIN splits USING (file_index) JOIN live_articles ON doc_id = first_doc + doc
)
JOIN titles USING (key);

CREATE OR REPLACE VIEW steps AS SELECT child AS page, parent AS next FROM live_nesting;
