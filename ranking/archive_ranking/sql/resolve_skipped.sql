-- In:  superseded, redirect_ends.
-- Out: a row per reason, with the candidate pages and redirects with a URL that it kept out.
SELECT reason, count(*)
FROM (
    SELECT 'superseded' AS reason FROM superseded WHERE was_wanted
    UNION ALL
    SELECT fault::VARCHAR FROM redirect_ends WHERE has_url AND fault IS NOT NULL
)
GROUP BY reason
ORDER BY reason;
