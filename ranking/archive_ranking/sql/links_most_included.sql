-- In:  included_links, docs.
-- Out: a row for each of the ten pages with the most links through templates: its title and their number.
SELECT title, inlinks
FROM (FROM included_links ORDER BY inlinks DESC, doc_id LIMIT 10)
JOIN docs USING (doc_id)
ORDER BY inlinks DESC, doc_id;
