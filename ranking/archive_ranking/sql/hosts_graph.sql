-- In:  captured, host_links.
-- Out: nodes, a row per host, numbered from 0; edges between those numbers; domains, still empty.
--      Returns the number of hosts.
DROP TABLE crossings;

CREATE TABLE nodes AS
SELECT row_number() OVER (ORDER BY host) - 1 AS id, host, sum(pages)::BIGINT AS pages
FROM (FROM captured UNION ALL SELECT dst_host, 0 FROM host_links)
GROUP BY host
ORDER BY id;

CREATE TABLE edges AS
SELECT source.id AS src, target.id AS dst
FROM host_links JOIN nodes AS source ON source.host = src_host JOIN nodes AS target ON target.host = dst_host;

CREATE TABLE domains (id BIGINT, domain VARCHAR);

SELECT count(*) FROM nodes;
