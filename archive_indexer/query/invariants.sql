-- What the tables promise. Each rule is headed by the tables that it is run for, each in turn as
-- checked_table, and by what it counts, which must be nothing. Only narrow keys are sorted or grouped.

-- pages: rows that lack a required value
SELECT count(*) FROM pages
WHERE rank IS NULL OR doc_id IS NULL OR key IS NULL OR url IS NULL OR host IS NULL
    OR rank_offset IS NULL OR doc_rank IS NULL OR pagerank IS NULL OR score IS NULL
    OR inlinks IS NULL OR outlinks IS NULL OR slash_depth IS NULL OR is_wiki IS NULL;

-- pages: rows of an unknown source or kind
SELECT count(*) FROM pages
WHERE (source IN ('mediawiki', 'web') AND kind IN ('main', 'disambiguation', 'article')) IS NOT TRUE;

-- pages: rows whose rank is not their position in the shards
SELECT count(*) FROM (
    SELECT rank, row_number() OVER (ORDER BY file_index, file_row_number) AS place FROM pages
) WHERE rank <> place;

-- pages: rows whose rank does not follow score and rank_offset
SELECT count(*) FROM (
    SELECT (-score, rank_offset) < lag((-score, rank_offset)) OVER (ORDER BY rank) AS is_early FROM pages
) WHERE is_early;

-- pages: doc_ids that are repeated or out of range
SELECT count(*) - count(DISTINCT doc_id) FILTER (doc_id >= 0 AND doc_id < (1::BIGINT << 53)) FROM pages;

-- pages: repeated keys
SELECT count(key) - count(DISTINCT md5_number(key)) FROM pages;

-- pages: repeated URLs
SELECT count(url) - count(DISTINCT md5_number(url)) FROM pages;

-- pages: numbers from 0 to N-1 that are no page's rank_offset
SELECT count(*) - count(DISTINCT rank_offset) FILTER (rank_offset >= 0 AND rank_offset < n)
FROM pages, (SELECT count(*) AS n FROM pages);

-- pages: rows whose rank_offset does not follow popularity, pagerank and length
SELECT count(*) FROM (
    SELECT merit > lag(merit) OVER (PARTITION BY is_covered ORDER BY rank_offset) AS is_late
    FROM (
        SELECT rank_offset, popularity IS NOT NULL AS is_covered,
            (coalesce(popularity, 0), pagerank, coalesce(length, -1)) AS merit
        FROM pages
    )
) WHERE is_late;

-- pages: rows whose doc_rank does not follow from rank_offset
SELECT count(*) FROM pages WHERE abs(doc_rank - (10 - log10(greatest(rank_offset, 0) + 1))) > 1e-9;

-- pages: rows whose score is not the profile's
-- Another machine's logarithms and powers may differ in their last digits.
SELECT count(*) FROM (
    SELECT score, list_transform(
        term_values, lambda value, i: if(isfinite(value), value * ($weights::DOUBLE[])[i], 0)
    ) AS parts
    FROM terms
)
WHERE score <> list_sum(parts)
    AND abs(score - list_sum(parts)) > 1e-9 * list_sum(list_transform(parts, lambda part: abs(part)));

-- pages, hosts: millionths by which pagerank does not sum to 1
SELECT coalesce(floor(least(abs(fsum(pagerank) - 1), 1) * 1e6) * sign(count(*)), 0)::BIGINT FROM checked_table;

-- pages: ten-thousandths of pagerank that another step over the links would move
WITH totals AS (
    SELECT count(*) AS n, coalesce(fsum(pagerank) FILTER (outlinks = 0), 0) AS dangling FROM pages
), received AS (
    SELECT dst AS doc_id, sum(share) AS mass
    FROM links JOIN (SELECT doc_id AS src, pagerank / outlinks AS share FROM pages WHERE outlinks > 0) USING (src)
    GROUP BY dst
)
SELECT floor(
    least(coalesce(fsum(abs(pagerank - 0.15 / n - 0.85 * (coalesce(mass, 0) + dangling / n))), 0), 2) * 1e4
)::BIGINT
FROM pages LEFT JOIN received USING (doc_id), totals;

-- pages: rows whose inlinks disagree with links
SELECT count(*) FROM pages LEFT JOIN (SELECT dst AS doc_id, count(*) AS n FROM links GROUP BY dst) USING (doc_id)
WHERE inlinks <> coalesce(n, 0);

-- pages: rows whose outlinks disagree with links
SELECT count(*) FROM pages LEFT JOIN (SELECT src AS doc_id, count(*) AS n FROM links GROUP BY src) USING (doc_id)
WHERE outlinks <> coalesce(n, 0);

-- pages: rows from after --as-of
SELECT count(*) FROM pages WHERE date_trunc('second', greatest(timestamp, gone_at)) > $as_of::TIMESTAMP;

-- captures: rows without a URL or a file, or with an impossible status or offset
SELECT count(*) FROM captures
WHERE url IS NULL OR warc_filename IS NULL OR status NOT BETWEEN 0 AND 999 OR warc_record_offset < 0;

-- pages: duplicates of no page, or of another duplicate
SELECT count(*) FROM pages
WHERE duplicate_of IS NOT NULL AND duplicate_of NOT IN (SELECT doc_id FROM pages WHERE duplicate_of IS NULL);

-- links: self-links
SELECT count(*) FROM links WHERE src = dst;

-- links: links from no page
SELECT count(*) FROM links ANTI JOIN pages ON src = doc_id;

-- links: links to no page
SELECT count(*) FROM links ANTI JOIN pages ON dst = doc_id;

-- links: repeated links
SELECT count(*) FROM (SELECT 1 FROM links WHERE dst BETWEEN $low AND $high GROUP BY src, dst HAVING count(*) > 1);

-- tables with a doc_id: rows of no page
SELECT count(*) FROM checked_table ANTI JOIN pages USING (doc_id);

-- texts, search_docs, search_lengths: pages without exactly one row
SELECT count(*) FROM pages LEFT JOIN (SELECT doc_id, count(*) AS n FROM checked_table GROUP BY doc_id) USING (doc_id)
WHERE n IS DISTINCT FROM 1;

-- infoboxes: rows that lack a position, a field or a value
SELECT count(*) FROM infoboxes WHERE position IS NULL OR field IS NULL OR coalesce(value, '') = '';

-- infoboxes: pages whose positions do not count from 0
SELECT count(*) FROM (
    SELECT 1 FROM infoboxes GROUP BY doc_id
    HAVING min(position) <> 0 OR max(position) <> count(*) - 1 OR 2 * sum(position) <> count(*) * (count(*) - 1)
);

-- external_links: rows that lack a value
SELECT count(*) FROM external_links WHERE url IS NULL OR in_reference IS NULL;

-- category_parents: rows that lack a value
SELECT count(*) FROM category_parents WHERE host IS NULL OR category IS NULL OR parent IS NULL;

-- hosts: hosts whose number of pages is wrong
SELECT count(*) FROM hosts FULL JOIN (SELECT host, count(*) AS n FROM pages GROUP BY host) USING (host)
WHERE hosts.pages IS DISTINCT FROM coalesce(n, 0);

-- host_links: rows of an unknown host
SELECT count(*) FROM (SELECT unnest([src_host, dst_host]) AS host FROM host_links) ANTI JOIN hosts USING (host);
