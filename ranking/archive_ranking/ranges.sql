-- Cutting any table into pieces that fit in memory.

-- ## plan
-- In:  unparted, any table with an integer range_key.
-- Out: parted, its rows, each with the number of a range of keys that holds about $range_rows rows.
CREATE OR REPLACE TABLE key_parts AS
SELECT
    range_key,
    ((sum(rows) OVER (ORDER BY range_key ROWS UNBOUNDED PRECEDING) - rows) // $range_rows)::INTEGER AS part
FROM (SELECT range_key, count(*) AS rows FROM unparted GROUP BY range_key);

CREATE OR REPLACE VIEW parted AS
SELECT * EXCLUDE (range_key) FROM unparted JOIN key_parts USING (range_key);

-- ## parts_write
-- In:  parted, any table with an integer column part.
-- Out: $folder/part=<n>/, the rows of each part. Row groups are small, since every part buffers one.
COPY parted TO $folder (FORMAT parquet, PARTITION_BY (part), ROW_GROUP_SIZE 16384, DICTIONARY_SIZE_LIMIT 0);
