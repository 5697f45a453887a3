-- In:  docs.
-- Out: a row for each of the five hosts with the most pages: its name, and the number of all hosts.
SELECT host, count(*) OVER () FROM docs GROUP BY host ORDER BY count(*) DESC, host LIMIT 5;
