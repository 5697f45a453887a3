-- In:  current_entries, hops, chains after their last jump.
-- Out: redirect_ends, a row per redirect, with the page that it reaches or the fault that stops it.
--      page is the position of the entry at its end, indexed or not.
CREATE TABLE redirect_ends AS
WITH chain_ends AS (
    SELECT chains.key, last.target, chains.target IN (SELECT key FROM chains) AS loops
    FROM chains JOIN hops AS last ON last.key = chains.target
), followed AS (
    SELECT position, key, has_url, loops, if(loops IS NULL, hops.target, chain_ends.target) AS target
    FROM hops LEFT JOIN chain_ends USING (key)
)
SELECT
    position,
    followed.key,
    has_url,
    page,
    doc_id,
    CASE
        WHEN loops THEN 'redirect loop'
        WHEN page IS NULL THEN 'broken redirect'
        WHEN doc_id IS NULL THEN 'redirect to an unindexed page'
    END::ENUM ('redirect loop', 'broken redirect', 'redirect to an unindexed page') AS fault
FROM followed
LEFT JOIN (SELECT key, position AS page, doc_id FROM current_entries WHERE NOT is_redirect) AS pages
    ON pages.key = target;

DROP TABLE hops;
