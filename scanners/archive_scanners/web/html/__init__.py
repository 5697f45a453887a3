"""What an HTML page says: title, directives, links and text."""

from archive_scanners.web.html.page import Page, read_page

__all__ = ["Page", "read_page"]
