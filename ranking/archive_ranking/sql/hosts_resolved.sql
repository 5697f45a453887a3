-- In:  links, docs.
-- Out: added to crossings, a row per pair of hosts, with the links between their pages.
INSERT INTO crossings
SELECT source.host, target.host, count(*)
FROM links JOIN docs AS source ON source.doc_id = src JOIN docs AS target ON target.doc_id = dst
-- Templates link by title, and so within their wiki.
WHERE NOT via_template AND source.host <> target.host
GROUP BY source.host, target.host;
