-- In:  judged; $weights, one for each term.
-- Out: rescored, a row per judged page, with the score that score.sql gives it under those weights.
CREATE OR REPLACE TABLE rescored AS
SELECT
    list_reduce(
        list_transform(term_values, lambda value, i: if(isfinite(value), value * ($weights::DOUBLE[])[i], 0)),
        lambda total, part: total + part
    ) AS score,
    tie,
    gain,
    double_rank
FROM judged;
