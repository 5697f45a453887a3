-- In:  nothing.
-- Out: title_links without a row, for inputs that hold no dump.
CREATE TABLE title_links (src BIGINT, dst BIGINT, anchor VARCHAR);
