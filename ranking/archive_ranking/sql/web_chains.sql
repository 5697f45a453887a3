-- In:  urls, staying.
-- Out: web_chains, a row per URL that redirects, with where to. Its keeper is the last URL on the way so far
--      that has a page to fall back on. Returns the number that point at another redirect.
CREATE OR REPLACE TABLE web_chains AS
SELECT key, target, loose_target, if(can_be_page, key, NULL) AS keeper
FROM urls ANTI JOIN staying USING (key)
WHERE state = 'redirect' AND dump_doc IS NULL;

SELECT count(*) FROM web_chains SEMI JOIN web_chains AS next ON next.key = web_chains.target;
