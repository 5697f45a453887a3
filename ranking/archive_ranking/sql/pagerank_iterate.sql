-- In:  masses, walked (the edges).
-- Out: masses, one step of the random walk later. Returns how much mass moved.
CREATE OR REPLACE TABLE masses AS
WITH shares AS (
    SELECT id AS src, outlinks, mass // 100 * $damping_percent // outlinks AS share
    FROM masses
    WHERE outlinks > 0
), received AS (
    SELECT dst AS id, sum(share)::BIGINT AS by_links
    FROM walked JOIN shares USING (src)
    GROUP BY dst
), spread AS (
    -- All that no link carries is spread evenly: the teleport, dangling nodes' mass and rounding.
    SELECT ($total - coalesce(sum(share * outlinks), 0))::BIGINT // $nodes AS evenly
    FROM shares
)
SELECT
    id,
    outlinks,
    evenly + coalesce(by_links, 0) AS mass,
    abs(evenly + coalesce(by_links, 0) - masses.mass) AS change
FROM masses LEFT JOIN received USING (id) CROSS JOIN spread;

SELECT coalesce(sum(change), 0) FROM masses;
