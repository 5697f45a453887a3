-- In:  web_chains.
-- Out: web_chains, each pointing twice as far along. Returns the number that still point at a redirect.
CREATE OR REPLACE TABLE web_chains AS
SELECT
    own.key,
    if(next.key IS NULL, own.target, next.target) AS target,
    if(next.key IS NULL, own.loose_target, next.loose_target) AS loose_target,
    coalesce(next.keeper, own.keeper) AS keeper
FROM web_chains AS own LEFT JOIN web_chains AS next ON next.key = own.target;

SELECT count(*) FROM web_chains SEMI JOIN web_chains AS next ON next.key = web_chains.target;
