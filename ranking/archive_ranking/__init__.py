"""Tables in, tables out: the link graph, PageRank and scores, as DuckDB SQL."""
