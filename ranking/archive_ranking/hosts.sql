-- The tables host_links and hosts.

-- ## typed
-- In:  url_links, docs.
-- Out: crossings, a row per pair of hosts, with the links that reach no page and so count for the host
--      they name. captured, a row per host that has pages. Returns the number of those.
CREATE TABLE captured AS SELECT row_number() OVER ()::INTEGER AS number, host, count(*) AS pages FROM docs GROUP BY host;

-- A number is quicker than a name to carry through the joins, and to group by.
CREATE OR REPLACE VIEW sources AS SELECT links_doc, number FROM docs JOIN captured USING (host);

CREATE TABLE crossings AS
SELECT host AS src_host, typed_host AS dst_host, links
FROM (SELECT number, typed_host, count(*) AS links FROM url_links WHERE dst IS NULL GROUP BY number, typed_host)
JOIN captured USING (number)
WHERE typed_host <> host AND typed_host <> '';

SELECT count(*) FROM captured;

-- ## resolved
-- In:  links, docs.
-- Out: added to crossings, a row per pair of hosts, with the links between their pages.
INSERT INTO crossings
SELECT source.host, target.host, count(*)
FROM links JOIN docs AS source ON source.doc_id = src JOIN docs AS target ON target.doc_id = dst
-- Templates link by title, and so within their wiki.
WHERE NOT via_template AND source.host <> target.host
GROUP BY source.host, target.host;

-- ## links
-- In:  crossings.
-- Out: $path, the table host_links: a row per pair of different hosts with a link from one to the other.
COPY (
    SELECT src_host, dst_host, sum(links)::BIGINT AS links
    FROM crossings
    GROUP BY src_host, dst_host
    ORDER BY src_host, dst_host
) TO $path (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 512);

-- ## graph
-- In:  captured, host_links.
-- Out: nodes, a row per host, numbered from 0; edges between those numbers; domains, still empty.
--      Returns the number of hosts.
DROP TABLE crossings;

CREATE TABLE nodes AS
SELECT row_number() OVER (ORDER BY host) - 1 AS id, host, sum(pages)::BIGINT AS pages
FROM (SELECT host, pages FROM captured UNION ALL SELECT dst_host, 0 FROM host_links)
GROUP BY host
ORDER BY id;

CREATE TABLE edges AS
SELECT source.id AS src, target.id AS dst
FROM host_links JOIN nodes AS source ON source.host = src_host JOIN nodes AS target ON target.host = dst_host;

CREATE TABLE domains (id BIGINT, domain VARCHAR);

SELECT count(*) FROM nodes;

-- ## batch
-- In:  nodes.
-- Out: one row, a list of the $rows hosts from number $first on.
SELECT list(host ORDER BY id) FROM nodes WHERE id >= $first AND id < $first + $rows;

-- ## domains
-- In:  $domains, a JSON list with the domains of the hosts from number $first on.
-- Out: added to domains, a row per host.
INSERT INTO domains
SELECT $first + generate_subscripts(names, 1) - 1, unnest(names)
FROM (SELECT from_json($domains, '["VARCHAR"]') AS names);

-- ## write
-- In:  nodes, domains, node_ranks.
-- Out: $path, the table hosts: a row per host, best first.
COPY (
    SELECT host, domain, pages, pagerank
    FROM nodes JOIN domains USING (id) JOIN node_ranks USING (id)
    ORDER BY pagerank DESC, id
) TO $path (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 0);
