-- In:  web_chains after their last jump, urls, page_urls, loose_names.
-- Out: web_ends, a row per redirect, with the URL or dump's page that it reaches, or the fault that stops it.
--      Added to staying: the last keeper of each faulty chain, and every keeper within a loop.
--      Returns the number added.
CREATE OR REPLACE TABLE web_ends AS
SELECT
    key,
    target,
    keeper,
    loose_names.doc_id AS dump_doc,
    CASE
        WHEN dump_doc IS NOT NULL OR target IN (SELECT key FROM page_urls) THEN NULL
        WHEN target IN (SELECT key FROM web_chains) THEN 'redirect loop'
        WHEN target IN (SELECT key FROM urls) THEN 'redirect to an unindexed page'
        ELSE 'broken redirect'
    END AS fault
FROM web_chains LEFT JOIN loose_names ON loose_key = loose_target;

INSERT INTO staying
SELECT key, fault FROM web_ends WHERE key IN (SELECT keeper FROM web_ends WHERE fault IS NOT NULL);
