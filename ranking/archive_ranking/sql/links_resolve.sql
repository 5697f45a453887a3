-- In:  title_links, url_links, scanned_url_links, template_links.
-- Out: pairs, a row per link to a page from a page (src) or from a template, with repeats. A template's row
--      stands for a link from each of its uses. anchored, a row per link that makes an edge and has a text.
--      Returns the links to URLs that were scanned, those with a text, and the links that templates stand for.
CREATE VIEW pairs AS
SELECT src, NULL::INTEGER AS template, dst, 1::BIGINT AS uses FROM title_links
UNION ALL
SELECT src, NULL, dst, 1 FROM url_links WHERE dst IS NOT NULL
UNION ALL
SELECT NULL, template, dst, uses FROM template_links;

CREATE VIEW anchored AS
FROM (SELECT src, dst, anchor FROM url_links UNION ALL SELECT src, dst, anchor FROM title_links)
WHERE dst <> src AND anchor <> '';

SELECT count(*), count(anchor), (SELECT coalesce(sum(uses), 0) FROM template_links) FROM scanned_url_links;
