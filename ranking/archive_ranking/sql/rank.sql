-- In:  scores, offsets, signals.
-- Out: ranked, a row per page, with every column of pages, in no order.
CREATE TABLE ranks AS
SELECT doc_id, score, row_number() OVER (ORDER BY score DESC, rank_offset) AS rank
FROM scores JOIN offsets USING (doc_id);

DROP TABLE scores;
DROP TABLE offsets;

CREATE VIEW ranked AS
SELECT
    rank, doc_id, key, url, host, title, source, kind, language,
    page_id, revision_id, namespace, timestamp, length, content_digest,
    views, popularity, rank_offset, doc_rank, pagerank, inlinks, outlinks, slash_depth, is_wiki, score,
    captures, first_seen, gone_at, mime, warc_filename, warc_record_offset
FROM signals JOIN ranks USING (doc_id);
