-- The sorts and joins of the search tables.

-- ## all_names
-- In:  docs, redirects, anchors.
-- Out: addresses, a row per page. all_names, a row per text that names a page. A title has its page's language.
--      Returns the numbers of both.
CREATE VIEW addresses AS SELECT doc_id, url, title FROM docs;

CREATE VIEW all_names AS
SELECT doc_id, 0::TINYINT AS field, title AS text, 1::TINYINT AS repeats, language FROM docs
UNION ALL
SELECT doc_id, 1::TINYINT, title, 1::TINYINT, NULL FROM redirects WHERE title IS NOT NULL
UNION ALL
-- A text that many pages use counts more, but far less than in proportion.
SELECT dst, 2::TINYINT, anchor, (1 + floor(log2(sources)))::TINYINT, NULL FROM anchors;

SELECT count(*), count(*) + (SELECT count(*) FROM redirects) + (SELECT count(*) FROM anchors) FROM docs;

-- ## docs_write
-- In:  piece, the addresses of a range of pages.
-- Out: $path, a file of the table search_docs. A hit reads one row group, so they are small.
COPY (FROM piece ORDER BY doc_id) TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 2048);

-- ## sources_write
-- In:  all_names, docs.
-- Out: $path, a row per name and repeat.
COPY (
    SELECT doc_id, field::BIGINT AS field, text, docs.language
    FROM (SELECT *, unnest(range(repeats)) FROM all_names) JOIN docs USING (doc_id)
    ORDER BY doc_id, field, text
) TO $path (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 256);

-- ## text_sources
-- In:  docs, copies; $ends, the exclusive upper bounds of ranges of doc ids.
-- Out: $path, a row per page. Returns a row per range that has pages: its end, and their checksum.
CREATE TABLE text_sources AS
SELECT doc_id, coalesce(source_doc, doc_id) AS source_doc, language FROM docs LEFT JOIN copies USING (doc_id);

COPY (FROM text_sources ORDER BY doc_id) TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 32768);

SELECT range_end, bit_xor(hash(concat_ws(' ', doc_id, source_doc, language)))::VARCHAR
FROM text_sources ASOF JOIN (SELECT DISTINCT unnest($ends::BIGINT[]) AS range_end) ON doc_id < range_end
GROUP BY range_end;

-- ## no_infobox_lengths
-- In:  nothing.
-- Out: infobox_lengths, for an index without infoboxes.
CREATE VIEW infobox_lengths AS SELECT 0::BIGINT AS doc_id, 0 AS infobox LIMIT 0;

-- ## names_write
-- In:  folded.
-- Out: $path, the table search_names: a row per title and alias, sorted by its folded form.
COPY (
    SELECT name, doc_id, title, is_alias FROM folded WHERE name <> '' ORDER BY name, doc_id, title
) TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 8192);

-- ## lengths_write
-- In:  text_lengths and name_lengths, a row per page. infobox_lengths, a row per page with a box.
-- Out: $path, the table search_lengths: a row per page, with the number of tokens in each field.
COPY (
    SELECT doc_id, body, heading, title, alias, anchor, coalesce(infobox, 0) AS infobox
    FROM text_lengths JOIN name_lengths USING (doc_id) LEFT JOIN infobox_lengths USING (doc_id)
    ORDER BY doc_id
) TO $path (FORMAT parquet, COMPRESSION zstd);

-- ## loose_names_write
-- In:  loose.
-- Out: $path, the table search_loose_names: a row per page and other way to punctuate one of its names.
COPY (
    SELECT name, doc_id, bool_and(is_alias) AS is_alias FROM loose WHERE name <> '' GROUP BY ALL ORDER BY ALL
) TO $path (FORMAT parquet, COMPRESSION zstd, PARQUET_VERSION v2, ROW_GROUP_SIZE 4096);

-- ## no_infobox_words
-- In:  text_words, for its columns.
-- Out: infobox_words, for an index without infoboxes.
CREATE VIEW infobox_words AS FROM text_words LIMIT 0;

-- ## words
-- In:  text_words, name_words and infobox_words, a row per word and key that finds it.
-- Out: all_words, the rows of all three, in shares by their keys. Returns their number.
CREATE VIEW all_words AS
SELECT (hash(key) % 4096)::INTEGER AS share, *
FROM (
    SELECT key, word, is_stem, pages AS texts, 0 AS names, 0 AS infoboxes FROM text_words
    UNION ALL
    SELECT key, word, is_stem, 0, pages, 0 FROM name_words
    UNION ALL
    SELECT key, word, is_stem, 0, 0, pages FROM infobox_words
);

SELECT count(*) FROM all_words;

-- ## words_merge
-- In:  piece, some shares of all_words. Grouping ten million at once runs out of memory at 600 MB.
-- Out: words, a row per word and key.
CREATE OR REPLACE VIEW words AS
SELECT key, word, is_stem, max(texts) AS texts, max(names) AS names, max(infoboxes) AS infoboxes
FROM piece GROUP BY key, word, is_stem;

-- ## words_write
-- In:  words, of all shares.
-- Out: $path, the table search_words.
COPY (
    FROM words ORDER BY key, word
) TO $path (FORMAT parquet, COMPRESSION zstd, PARQUET_VERSION v2, ROW_GROUP_SIZE 4096);
