-- The table pages: each page's signals, score and rank.

-- ## kinds
-- In:  resolved_docs, disambiguations.
-- Out: docs, a row per page, with its final kind. A main page stays one, whatever it includes.
CREATE VIEW docs AS
SELECT resolved_docs.* REPLACE (
    if(kind = 'article' AND disambiguations.doc_id IS NOT NULL, 'disambiguation', kind) AS kind
)
FROM resolved_docs LEFT JOIN disambiguations ON disambiguations.doc_id = resolved_docs.doc_id;

-- ## no_views
-- In:  nothing.
-- Out: page_views without a row, for an index that has no view table.
CREATE TABLE page_views (doc_id BIGINT, views BIGINT, popularity DOUBLE);

-- ## no_duplicates
-- In:  nothing.
-- Out: duplicates without a row, for an index that has no texts of web pages.
CREATE TABLE duplicates (doc_id BIGINT, duplicate_of BIGINT);

-- ## offsets
-- In:  resolved_docs, pageranks, page_views.
-- Out: placed, a row per page, with its numbers and its place: first the pages that a view table covers,
--      then the others. Returns how many there are of each.
CREATE TABLE placed AS
SELECT
    doc_id, views, popularity, pagerank, inlinks, outlinks, if(length > 2147483647, 2147483647, length)::INTEGER AS size,
    row_number() OVER (ORDER BY popularity DESC NULLS LAST, pagerank DESC, size DESC NULLS LAST) - 1 AS rank_offset
FROM resolved_docs JOIN pageranks USING (doc_id) LEFT JOIN page_views USING (doc_id);

-- Ties are broken apart from the rest, since any longer key would make that sort three times as slow.
UPDATE placed SET rank_offset = settled
FROM (
    SELECT
        doc_id,
        first + row_number() OVER (PARTITION BY first ORDER BY length DESC, md5_number(url), doc_id) - 1 AS settled
    FROM placed
    JOIN (
        SELECT popularity, pagerank, size, min(rank_offset) AS first
        FROM placed
        GROUP BY popularity, pagerank, size
        HAVING count(*) > 1
    ) AS ties
        ON ties.pagerank = placed.pagerank
        AND ties.popularity IS NOT DISTINCT FROM placed.popularity
        AND ties.size IS NOT DISTINCT FROM placed.size
    JOIN resolved_docs USING (doc_id)
) AS tied
WHERE placed.doc_id = tied.doc_id;

ALTER TABLE placed DROP size;

SELECT count(popularity), count(*) - count(popularity) FROM placed;

-- ## merge
-- In:  placed, with $covered pages before $uncovered others.
-- Out: placed, where the two merge by percentile, place / own size. Times both sizes, that is an exact integer.
CREATE OR REPLACE TABLE placed AS
SELECT * REPLACE (
    row_number() OVER (
        ORDER BY
            if(rank_offset < $covered, rank_offset * $uncovered, (rank_offset - $covered) * $covered),
            rank_offset
    ) - 1 AS rank_offset
)
FROM placed;

-- ## signals
-- In:  docs, placed, whose rank_offset is now the position in the frequency table.
-- Out: signals, a row per page, with all that a profile can read.
CREATE TABLE page_count AS SELECT $pages::BIGINT AS N;

CREATE VIEW signals AS
SELECT *, 10 - log10(rank_offset + 1) AS doc_rank FROM docs JOIN placed USING (doc_id) CROSS JOIN page_count;

-- ## score
-- In:  terms, a row per page with the list of its terms' values; $weights, in the same order.
-- Out: scores, a row per page, with the weighted sum, added up in the profile's order.
--      Returns a row per term that was NULL or not finite: its number from 0, and on how many pages.
CREATE TABLE scores AS
SELECT
    doc_id,
    list_reduce(
        list_transform(term_values, lambda value, i: if(isfinite(value), value * ($weights::DOUBLE[])[i], 0)),
        lambda total, part: total + part
    ) AS score,
    list_filter(
        list_transform(term_values, lambda value, i: if(isfinite(value), NULL, i - 1)),
        lambda term: term IS NOT NULL
    ) AS undefined
FROM terms;

SELECT term, count(*) FROM (SELECT unnest(undefined) AS term FROM scores) GROUP BY term ORDER BY term;

-- ## rank
-- In:  scores, placed, docs, duplicates, items.
-- Out: ranked, a row per page, with every column of pages, in no order.
CREATE TABLE ranks AS
SELECT *, row_number() OVER (ORDER BY score DESC, rank_offset) AS rank
FROM (SELECT doc_id, score FROM scores) JOIN placed USING (doc_id);

DROP TABLE scores;
DROP TABLE placed;

CREATE VIEW ranked AS
SELECT
    rank, doc_id, key, url, host, title, source, kind, language,
    page_id, revision_id, namespace, timestamp, length, content_digest,
    views, popularity, rank_offset, 10 - log10(rank_offset + 1) AS doc_rank,
    pagerank, inlinks, outlinks, slash_depth, is_wiki, score,
    captures, first_seen, gone_at, mime, warc_filename, warc_record_offset, duplicate_of,
    'Q' || item AS wikidata_id
FROM docs JOIN ranks USING (doc_id) LEFT JOIN duplicates USING (doc_id) LEFT JOIN items USING (doc_id);

-- ## sort
-- In:  ranked.
-- Out: batch, the same in rank order, so that each shard reads only its own rows.
CREATE TABLE batch AS FROM ranked ORDER BY rank;

DROP TABLE ranks;

-- ## write
-- In:  batch, in rank order.
-- Out: $path, a shard of the table pages: the $rows pages that follow rank $before.
--      Most columns hold few repeats, so a dictionary is given up early.
SET preserve_insertion_order = true;

COPY (FROM batch WHERE rank > $before AND rank <= $before + $rows) TO $path
(FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 64, ROW_GROUP_SIZE 16384);

SET preserve_insertion_order = false;
