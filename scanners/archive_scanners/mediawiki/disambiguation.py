"""The words and template names that mark a disambiguation page."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from archive_scanners.mediawiki.site import TEMPLATE, Site
from archive_scanners.mediawiki.titles import normalise
from archive_scanners.native.columns import from_list


@cache
def _known() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _keys(names: list[str], site: Site, namespace: int) -> Any:
    return normalise(from_list([name.encode() for name in names]), site, namespace).keys


@cache
def switch_keys(site: Site) -> Any:
    return _keys(_known()["switches"], site, 0)


@cache
def template_keys(site: Site) -> Any:
    names = _known()["templates"]
    listed = names["any"] + names.get((site.language or "").partition("-")[0], [])
    # Both spellings, for wikis whose titles keep their case.
    return _keys(listed + [name[0].lower() + name[1:] for name in listed], site, TEMPLATE)
