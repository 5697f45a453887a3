-- In:  walked (the edges).
-- Out: the macro walk_once, which gives the rows of a table of masses one step of the random walk later.
CREATE MACRO walk_once(source, total, nodes, damping_percent) AS TABLE
WITH shares AS (
    SELECT id AS src, outlinks, mass // 100 * damping_percent // outlinks AS share
    FROM query_table(source)
    WHERE outlinks > 0
), received AS (
    SELECT dst AS id, sum(share)::BIGINT AS by_links
    FROM walked JOIN shares USING (src)
    GROUP BY dst
), spread AS (
    -- All that no link carries is spread evenly: the teleport, dangling nodes' mass and rounding.
    SELECT (total - coalesce(sum(share * outlinks), 0))::BIGINT // nodes AS evenly
    FROM shares
)
SELECT
    id,
    outlinks,
    evenly + coalesce(by_links, 0) AS mass,
    abs(evenly + coalesce(by_links, 0) - previous.mass) AS change
FROM query_table(source) AS previous LEFT JOIN received USING (id) CROSS JOIN spread;
