-- Which version of each page counts, where the dumps hold several.

-- ## newest
-- In:  scanned_entries, splits, dump_files.
-- Out: current_entries, a row per entry that is the newest of its page id, and then of its title.
--      superseded, a row per other entry.
CREATE VIEW entries AS
SELECT
    * REPLACE (coalesce(member, 0) AS member),
    (file_index << 32) + file_row_number AS position,
    first_doc + doc AS doc_id
FROM scanned_entries JOIN splits USING (file_index);

-- Repeats are rare, so find them first and sort only those. A stub, with no digest, yields to its text.
-- A row of the table page yields to any other version, which has a text.
CREATE TABLE superseded AS
SELECT position, doc_id IS NOT NULL OR url IS NOT NULL AS was_wanted
FROM entries JOIN dump_files USING (file_index, member)
SEMI JOIN (SELECT site, page_id FROM entries GROUP BY ALL HAVING count(*) > 1) USING (site, page_id)
QUALIFY row_number() OVER (
    PARTITION BY site, page_id
    ORDER BY is_listing, timestamp DESC NULLS LAST, revision_id DESC NULLS LAST, content_digest IS NULL,
        input_order DESC, position DESC
) > 1;

CREATE VIEW current_entries AS
FROM entries ANTI JOIN superseded USING (position);

-- A key is a hash of the wiki too, so titles need no site. A ZIM file gives no page id and at best the day
-- of a revision, so there the revisions' ids decide, and a tie goes to the entry that has a page id.
INSERT INTO superseded
SELECT position, doc_id IS NOT NULL OR url IS NOT NULL
FROM current_entries JOIN dump_files USING (file_index, member)
JOIN (
    SELECT key, count(page_id) < count(*) AND count(revision_id) = count(*) AS by_revision
    FROM scanned_entries SEMI JOIN (SELECT key FROM scanned_entries GROUP BY ALL HAVING count(*) > 1) USING (key)
    GROUP BY key
) USING (key)
QUALIFY row_number() OVER (
    PARTITION BY key
    ORDER BY is_listing, if(by_revision, revision_id, 0) DESC, by_revision AND page_id IS NULL,
        timestamp DESC NULLS LAST, revision_id DESC NULLS LAST, content_digest IS NULL,
        input_order DESC, position DESC
) > 1;

-- ## listed_ids
-- In:  entries, superseded.
-- Out: current_entries, in which a page without an id, as a ZIM file's is, has that of its row in the table page.
CREATE TABLE listed_ids AS
SELECT key, max(page_id) AS listed_id FROM entries SEMI JOIN superseded USING (position) WHERE is_listing GROUP BY key;

CREATE OR REPLACE VIEW current_entries AS
SELECT * EXCLUDE (listed_id) REPLACE (coalesce(page_id, listed_id) AS page_id)
FROM entries ANTI JOIN superseded USING (position) LEFT JOIN listed_ids USING (key);
