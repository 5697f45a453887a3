-- In:  url_links, docs.
-- Out: crossings, a row per pair of hosts, with the links that reach no page and so count for the host
--      they name. captured, a row per host that has pages. Returns the number of those.
CREATE TABLE crossings AS
SELECT src_host, typed_host AS dst_host, count(*) AS links
FROM url_links
WHERE dst IS NULL AND typed_host <> src_host AND typed_host <> ''
GROUP BY src_host, typed_host;

CREATE TABLE captured AS SELECT host, count(*) AS pages FROM docs GROUP BY host;
