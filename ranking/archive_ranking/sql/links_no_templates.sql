-- In:  nothing.
-- Out: template_links and template_uses without a row, for an index of typed links alone.
CREATE TABLE template_links (template INTEGER, dst BIGINT, uses BIGINT);
CREATE TABLE template_uses (src BIGINT, template INTEGER);
