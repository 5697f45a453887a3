-- In:  urls, aliases, web_ends, staying, web_pages, revisits; the numbers of $records, $revisits and $rendered.
-- Out: a row per reason, with the records that are neither a page nor a row of redirects.
WITH faults AS (
    SELECT key, fault FROM web_ends WHERE fault IS NOT NULL UNION ALL FROM staying
), latest AS (
    SELECT
        CASE
            WHEN dump_doc IS NOT NULL THEN 'also in a dump'
            WHEN state = 'noindex' THEN 'noindex'
            WHEN state = 'gone' THEN 'status 404 or 410'
            ELSE fault
        END AS reason
    FROM urls ANTI JOIN aliases USING (key) LEFT JOIN faults USING (key)
), counted AS (
    SELECT reason, count(*) AS records FROM latest WHERE reason IS NOT NULL GROUP BY reason
    UNION ALL
    SELECT 'page no longer live', count(*)
    FROM urls ANTI JOIN aliases USING (key)
    WHERE page_age IS NOT NULL AND NOT can_be_page
    UNION ALL
    SELECT 'revisit without its original', $revisits - count(*) FROM revisits
    UNION ALL
    SELECT
        unnest(['rendered text joined to its page', 'rendered text not used']),
        unnest([count(DISTINCT text_doc), $rendered - count(DISTINCT text_doc)])
    FROM web_pages
    WHERE text_doc <> links_doc
)
FROM (
    FROM counted
    UNION ALL
    SELECT 'superseded', $records - sum(records) - (SELECT count(*) FROM chosen) - (SELECT count(*) FROM aliases)
    FROM counted
)
WHERE records > 0;
