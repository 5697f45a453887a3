"""What a response says of a document that has no markup to say it in."""

import re
from urllib.parse import unquote

from archive_scanners.web.documents.page import Page, one_line
from archive_scanners.web.http import Headers, refresh_target, robot_rules

_LANGUAGE = re.compile(r"\s*([A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{1,8}){0,4})\s*(?:[,;]|$)")


def first_language(*declared: str | None) -> str | None:
    for value in declared:
        if value and (found := _LANGUAGE.match(value)):
            return found[1].replace("_", "-")
    return None


def as_served(page: Page, url: str, headers: Headers) -> Page:
    rules, target = robot_rules(headers), refresh_target(headers.first("refresh"), url)
    page.title = page.title or one_line(unquote(url.partition("?")[0].rpartition("/")[2])) or None
    page.language = first_language(page.language, headers.first("content-language"))
    page.noindex, page.nofollow = "noindex" in rules, "nofollow" in rules
    page.refresh = None if target == url else target
    page.links = {} if page.nofollow else {link: anchor for link, anchor in page.links.items() if link != url}
    return page
