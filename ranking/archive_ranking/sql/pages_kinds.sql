-- In:  resolved_docs, disambiguations.
-- Out: docs, a row per page, with its final kind. A main page stays one, whatever it includes.
CREATE VIEW docs AS
SELECT resolved_docs.* REPLACE (
    if(kind = 'article' AND disambiguations.doc_id IS NOT NULL, 'disambiguation', kind) AS kind
)
FROM resolved_docs LEFT JOIN disambiguations ON disambiguations.doc_id = resolved_docs.doc_id;
