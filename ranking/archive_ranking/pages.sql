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
-- In:  docs, pageranks, page_views.
-- Out: offsets, a row per page, with its position in the frequency table. Returns their number.
CREATE TABLE offsets AS
WITH placed AS (
    -- Pages that a view table covers and pages that none does are ordered apart.
    SELECT
        doc_id,
        popularity IS NOT NULL AS is_covered,
        row_number() OVER (
            PARTITION BY popularity IS NOT NULL
            ORDER BY popularity DESC, pagerank DESC, length DESC NULLS LAST, md5_number(url), doc_id
        ) - 1 AS place
    FROM docs JOIN pageranks USING (doc_id) LEFT JOIN page_views USING (doc_id)
), sizes AS (
    SELECT count(*) AS covered, (SELECT count(*) FROM docs) - count(*) AS uncovered FROM page_views
)
-- They merge by percentile, place / own size. Multiplied by both sizes, that is an exact integer.
SELECT
    doc_id,
    row_number() OVER (ORDER BY place * greatest(if(is_covered, uncovered, covered), 1), is_covered DESC) - 1
        AS rank_offset
FROM placed CROSS JOIN sizes;

-- ## signals
-- In:  docs, pageranks, page_views, offsets.
-- Out: signals, a row per page, with all that a profile can read.
CREATE TABLE numbers AS
SELECT *, 10 - log10(rank_offset + 1) AS doc_rank, $pages::BIGINT AS N
FROM offsets JOIN pageranks USING (doc_id) LEFT JOIN page_views USING (doc_id);

CREATE VIEW signals AS FROM docs JOIN numbers USING (doc_id);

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
-- In:  scores, offsets, signals, duplicates, items.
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
    captures, first_seen, gone_at, mime, warc_filename, warc_record_offset, duplicate_of,
    'Q' || item AS wikidata_id
FROM signals JOIN ranks USING (doc_id) LEFT JOIN duplicates USING (doc_id) LEFT JOIN items USING (doc_id);

-- ## batches
-- In:  ranked.
-- Out: parted, its rows, each with the number of its batch of $batch_rows ranks.
CREATE TABLE batch_size AS SELECT $batch_rows::BIGINT AS batch_rows;

CREATE VIEW parted AS SELECT *, (rank - 1) // (FROM batch_size) AS part FROM ranked;

-- ## batch
-- In:  piece, the pages of a run of whole shards.
-- Out: batch, the same in rank order, so that each shard reads only its own rows. Returns their number.
DROP TABLE IF EXISTS batch;

CREATE TABLE batch AS FROM piece ORDER BY rank;

-- ## write
-- In:  batch.
-- Out: $path, a shard of the table pages: the $rows pages that follow rank $before.
--      Most columns hold few repeats, so a dictionary is given up early.
COPY (
    FROM batch WHERE rank > $before AND rank <= $before + $rows ORDER BY rank
) TO $path
(FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 512, ROW_GROUP_SIZE 16384);
