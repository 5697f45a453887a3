-- In:  docs, links.
-- Out: nodes and edges, the graph of pages as the iteration takes it.
CREATE VIEW nodes AS SELECT doc_id AS id FROM docs;
CREATE VIEW edges AS SELECT src, dst FROM links;
