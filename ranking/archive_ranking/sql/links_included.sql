-- In:  links.
-- Out: included_links, a row per page that templates link to, with the number of those links.
--      Returns their sum.
CREATE TABLE included_links AS
SELECT dst AS doc_id, count(*) AS inlinks FROM links WHERE via_template GROUP BY dst;

SELECT coalesce(sum(inlinks), 0) FROM included_links;
