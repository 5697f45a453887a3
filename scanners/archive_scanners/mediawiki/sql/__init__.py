"""MediaWiki's tables as mysqldump writes them. They are parsed as data, and never executed."""
