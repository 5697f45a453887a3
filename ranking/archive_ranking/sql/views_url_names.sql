-- In:  matched, urls, loose_names, docs.
-- Out: scoped_docs, a row per page, with its scope: what a table covers as a whole. That is a wiki, or the
--      web pages of a host. url_names, a row per hash of a URL that a row without a page asks for, with the
--      page that it leads to. Returns their number.
CREATE VIEW scoped_docs AS
SELECT doc_id, site, host, source = 'web' AS is_web, if(is_web, '//' || host, site) AS scope FROM docs;

CREATE TABLE url_names AS
WITH names AS (
    SELECT
        unnest([key, loose_key, if(host = $path_host::VARCHAR, path_key, NULL)]) AS name,
        doc_id, is_alias, is_gone, is_https, key
    FROM urls
    UNION ALL
    SELECT loose_key, doc_id, false, false, true, loose_key FROM loose_names
), asked AS (
    SELECT unnest([missed_key, missed_loose_key]) AS name FROM matched WHERE missed
), best AS (
    SELECT name, doc_id
    FROM names SEMI JOIN asked USING (name)
    QUALIFY row_number() OVER (PARTITION BY name ORDER BY is_alias, is_gone, is_https DESC, key) = 1
)
SELECT name, doc_id, scope FROM best JOIN scoped_docs USING (doc_id);
