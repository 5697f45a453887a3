-- In:  captures, history.
-- Out: added to renderings, a row per URL and moment of its history that has a rendered text: the best one.
CREATE TABLE rendered AS
SELECT key, moment, outcome, doc_id, tie FROM captures WHERE outcome > 'revisit'::outcome;

-- Errors and redirects are among the moments, since a browser renders those too.
CREATE TABLE moments AS SELECT DISTINCT key, moment FROM history SEMI JOIN rendered USING (key);

INSERT INTO renderings
SELECT key, nearest, doc_id
FROM (
    SELECT
        rendered.*,
        if(
            later.moment - rendered.moment < rendered.moment - earlier.moment,
            later.moment,
            coalesce(earlier.moment, later.moment)
        ) AS nearest
    FROM rendered
    ASOF LEFT JOIN moments AS earlier ON earlier.key = rendered.key AND rendered.moment >= earlier.moment
    ASOF LEFT JOIN moments AS later ON later.key = rendered.key AND rendered.moment <= later.moment
)
WHERE nearest IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY key, nearest ORDER BY outcome, abs(moment - nearest), tie) = 1;

DROP TABLE rendered;
DROP TABLE moments;
