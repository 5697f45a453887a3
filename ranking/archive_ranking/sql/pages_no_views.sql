-- In:  nothing.
-- Out: page_views without a row, for an index that has no view table.
CREATE TABLE page_views (doc_id BIGINT, views BIGINT, popularity DOUBLE);
