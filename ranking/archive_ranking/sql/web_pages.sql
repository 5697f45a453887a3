-- In:  page_urls, history, renderings.
-- Out: web_pages, a row per page, under the doc id of the candidate that gives its text.
--      $path, a row per page whose text is another URL's: its new id, from $end_doc, and that candidate.
--      Returns their number.
CREATE TABLE chosen AS
SELECT
    page_urls.key,
    latest,
    history.moment,
    source,
    history.doc_id AS links_doc,
    coalesce(own.doc_id, original.doc_id, history.doc_id) AS text_doc,
    source_key <> page_urls.key AS is_borrowed,
    is_borrowed AND own.doc_id IS NULL AS is_copy,
    page_age > 1 AS is_gone,
    captures,
    first_seen
FROM page_urls
JOIN history ON history.key = page_urls.key AND age = page_age
LEFT JOIN renderings AS own ON own.key = history.key AND own.moment = history.moment
LEFT JOIN renderings AS original ON original.key = source_key AND original.moment = source_moment;

CREATE TABLE copies AS
SELECT key, $end_doc::BIGINT + row_number() OVER (ORDER BY text_doc, key) - 1 AS doc_id, text_doc AS source_doc
FROM chosen
WHERE is_copy;

CREATE VIEW web_pages AS
SELECT chosen.*, coalesce(copies.doc_id, text_doc) AS doc_id FROM chosen LEFT JOIN copies USING (key);

COPY (SELECT doc_id, source_doc FROM copies ORDER BY doc_id) TO $path (FORMAT parquet, COMPRESSION zstd);
