-- In:  nothing.
-- Out: view_rows without a row, for inputs that left no file.
CREATE TABLE view_rows (
    site VARCHAR, name VARCHAR, key BIGINT, page_id BIGINT, day DATE, views BIGINT, rows BIGINT,
    file_index BIGINT
);
