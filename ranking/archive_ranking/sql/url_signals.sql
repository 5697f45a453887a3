-- In:  nothing.
-- Out: macros for the signals that a page has by its address.

-- The non-empty segments of the path, and one for a query.
CREATE MACRO slash_depth(url) AS (
    len(regexp_extract_all(regexp_extract(url, '://[^/?#]*([^?#]*)', 1), '[^/]+'))
    + regexp_matches(url, '^[^#]*\?[^#]')::INTEGER
)::INTEGER;

CREATE MACRO is_wiki(host) AS ends_with('.' || rtrim(lower(host), '.'), '.wikipedia.org');
