"""The command line: a module per command, and the only code that prints."""
