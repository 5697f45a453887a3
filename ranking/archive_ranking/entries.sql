-- Which version of each page counts, where the dumps hold several.

-- ## entries
-- In:  scanned_entries, splits.
-- Out: entries, and its parts current_entries and superseded as they are if nothing repeats.
--      repeated_ids and repeated_keys, which several entries have. Returns their number.
CREATE VIEW entries AS
SELECT
    * REPLACE (coalesce(member, 0) AS member),
    (file_index << 32) + file_row_number AS position,
    first_doc + doc AS doc_id
FROM scanned_entries JOIN splits USING (file_index);

CREATE VIEW current_entries AS FROM entries;
CREATE TABLE superseded (position BIGINT, was_wanted BOOLEAN);

-- Repeats are rare, so find them first and sort only those.
CREATE TABLE repeated_ids AS
SELECT site, page_id FROM entries WHERE page_id IS NOT NULL GROUP BY ALL HAVING count(*) > 1;

CREATE TABLE repeated_keys AS SELECT key FROM scanned_entries GROUP BY ALL HAVING count(*) > 1;

SELECT (SELECT count(*) FROM repeated_ids) + (SELECT count(*) FROM repeated_keys);

-- ## newest
-- In:  entries, repeated_ids, repeated_keys, dump_files.
-- Out: current_entries, a row per entry that is the newest of its page id, and then of its title.
--      superseded, a row per other entry.
-- A stub, with no digest, yields to its text. A row of the table page yields to any other version, which has a text.
INSERT INTO superseded
SELECT position, doc_id IS NOT NULL OR url IS NOT NULL
FROM entries JOIN dump_files USING (file_index, member)
SEMI JOIN repeated_ids USING (site, page_id)
QUALIFY row_number() OVER (
    PARTITION BY site, page_id
    ORDER BY is_listing, timestamp DESC NULLS LAST, revision_id DESC NULLS LAST, content_digest IS NULL,
        input_order DESC, position DESC
) > 1;

CREATE OR REPLACE VIEW current_entries AS
FROM entries ANTI JOIN superseded USING (position);

-- A key is a hash of the wiki too, so titles need no site. A ZIM file gives no page id and at best the day
-- of a revision, so there the revisions' ids decide, and a tie goes to the entry that has a page id.
INSERT INTO superseded
SELECT position, doc_id IS NOT NULL OR url IS NOT NULL
FROM current_entries JOIN dump_files USING (file_index, member)
JOIN (
    SELECT key, count(page_id) < count(*) AND count(revision_id) = count(*) AS by_revision
    FROM scanned_entries SEMI JOIN repeated_keys USING (key)
    GROUP BY key
) USING (key)
QUALIFY row_number() OVER (
    PARTITION BY key
    ORDER BY is_listing, if(by_revision, revision_id, 0) DESC, by_revision AND page_id IS NULL,
        timestamp DESC NULLS LAST, revision_id DESC NULLS LAST, content_digest IS NULL,
        input_order DESC, position DESC
) > 1;

DROP TABLE repeated_ids;
DROP TABLE repeated_keys;

-- ## listed_ids
-- In:  entries, superseded.
-- Out: current_entries, in which a page without an id, as a ZIM file's is, has that of its row in the table page.
CREATE TABLE listed_ids AS
SELECT key, max(page_id) AS listed_id FROM entries SEMI JOIN superseded USING (position) WHERE is_listing GROUP BY key;

CREATE OR REPLACE VIEW current_entries AS
SELECT * EXCLUDE (listed_id) REPLACE (coalesce(page_id, listed_id) AS page_id)
FROM entries ANTI JOIN superseded USING (position) LEFT JOIN listed_ids USING (key);
