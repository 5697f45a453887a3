-- In:  carried after the walk of links, linking, template_uses.
-- Out: $path, a row per template and page that it links to, with the number of the template's uses.
--      Returns the number of templates.
CREATE TABLE use_counts AS
SELECT page, template, uses
FROM linking JOIN (SELECT template, count(*) AS uses FROM template_uses GROUP BY template) USING (template);

COPY (
    SELECT template, cargo AS dst, uses FROM carried JOIN use_counts USING (page)
) TO $path (FORMAT parquet, COMPRESSION zstd);

SELECT count(*) FROM use_counts;
