-- In:  unparted, any table with an integer range_key.
-- Out: parted, its rows, each with the number of a range of keys that holds about $range_rows rows.
CREATE OR REPLACE TABLE key_parts AS
SELECT
    range_key,
    ((sum(count(*)) OVER (ORDER BY range_key ROWS UNBOUNDED PRECEDING) - count(*)) // $range_rows)::INTEGER
        AS part
FROM unparted
GROUP BY range_key;

CREATE OR REPLACE VIEW parted AS
SELECT * EXCLUDE (range_key) FROM unparted JOIN key_parts USING (range_key);
