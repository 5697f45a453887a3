-- In:  chains.
-- Out: chains, each pointing twice as far along, but no further than the chain's last redirect.
CREATE OR REPLACE TABLE chains AS
SELECT chains.key, coalesce(next.target, chains.target) AS target
FROM chains LEFT JOIN chains AS next ON next.key = chains.target;
