-- The web pages that may be copies of one another. Nothing here depends on views, links or doc ids' order.

-- ## signed
-- In:  scanned_captures, docs, copies; $first_doc, with an element per split.
-- Out: signed, a row per web page with a text. Its place counts from 0, with the plainest URL first.
CREATE TABLE candidates AS
SELECT
    ($first_doc::BIGINT[])[file_index + 1] + doc AS doc_id, (file_index << 32) + file_row_number AS position,
    text_digest, words, canonical, loose_canonical
FROM scanned_captures
WHERE doc IS NOT NULL;

CREATE TABLE signed AS
SELECT
    row_number() OVER (
        ORDER BY
            contains(url, '?'), length(regexp_replace(url, '^[^/]*//[^/]*', '')), length(host),
            starts_with(url, 'http:'), url
    ) - 1 AS place,
    docs.doc_id, text.position, text.text_digest, text.words, markup.canonical, markup.loose_canonical,
    (hash(host) >> 1)::BIGINT AS host,
    if(title = url, 0, hash(title) >> 1)::BIGINT AS title,
    slash_depth = 0 AS is_root,
    gone_at IS NOT NULL AS is_gone
FROM docs
LEFT JOIN copies ON copies.doc_id = docs.doc_id
JOIN candidates AS text ON text.doc_id = coalesce(source_doc, docs.doc_id)
JOIN candidates AS markup ON markup.doc_id = links_doc
WHERE source = 'web' AND text.words > 0;

-- ## texts
-- In:  signed.
-- Out: worded, the same with a key that pages with the same text share.
CREATE TABLE worded AS
WITH frames AS (
    SELECT DISTINCT text_digest FROM signed WHERE words < $short
    GROUP BY text_digest, host HAVING count(DISTINCT title) >= $crowd
)
SELECT *, hash(text_digest, if(words < $tiny OR text_digest IN (FROM frames), title, 0)) AS text_key
FROM signed;

-- ## write
-- In:  worded, urls.
-- Out: $path, a row per page in the order of their places. Returns their number.
COPY (
    WITH texts AS (
        SELECT text_key, row_number() OVER (ORDER BY arg_min(host, place), min(place)) - 1 AS text
        FROM worded GROUP BY text_key
    ), titles AS (
        SELECT host, title, title <> 0 AND count(DISTINCT text_key) < $crowd AS is_titled
        FROM worded GROUP BY host, title
    ), named AS (
        -- The link may lead through redirects, or have the other scheme.
        SELECT own.place, arg_min(target.place, (urls.key <> own.canonical, target.place)) AS target
        FROM worded AS own
        JOIN urls ON urls.loose_key = own.loose_canonical
        JOIN worded AS target ON target.doc_id = urls.doc_id
        GROUP BY own.place
    )
    SELECT
        doc_id, text, position, host, title,
        is_titled::TINYINT AS is_titled, is_root::TINYINT AS is_root, is_gone::TINYINT AS is_gone,
        coalesce(target, -1) AS canonical
    FROM worded JOIN texts USING (text_key) JOIN titles USING (host, title) LEFT JOIN named USING (place)
    ORDER BY place
) TO $path (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1);
