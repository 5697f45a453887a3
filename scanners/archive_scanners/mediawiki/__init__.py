"""MediaWiki XML dumps: their header, pages, titles and wikitext."""
