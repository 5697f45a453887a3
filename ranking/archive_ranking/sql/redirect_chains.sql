-- In:  current_entries.
-- Out: hops, a row per redirect of any namespace, with the title key that it points at.
--      chains, a row per redirect that points at another redirect. Returns their number.
CREATE TABLE hops AS
SELECT position, key, target, url IS NOT NULL AS has_url FROM current_entries WHERE is_redirect;

CREATE TABLE chains AS
SELECT key, target FROM hops SEMI JOIN hops AS next ON next.key = hops.target;
