-- In:  carried after the walk down, offers, nesting, whole_articles.
-- Out: live_offers, live_nesting and live_articles, their rows for the templates that some page reaches.
CREATE TABLE live AS SELECT page FROM carried;

CREATE VIEW live_offers AS FROM offers SEMI JOIN live USING (page);
CREATE TABLE live_nesting AS FROM nesting SEMI JOIN live ON page = parent;
CREATE TABLE live_articles AS FROM whole_articles SEMI JOIN live USING (page);

DROP TABLE nesting;
