"""Describes a wiki of which only SQL tables are given. They name its database and nothing more."""

import re

from archive_scanners.mediawiki.site import UNKNOWN_BASE_URL, Namespace, Site
from archive_scanners.mediawiki.wikimedia import SUBDOMAIN_LANGUAGES, keeps_case, language_of


def site_of(dbname: str | None, base_url: str | None = None) -> Site:
    """What the XML's header would say, as far as the name of a Wikimedia database or host tells it."""
    # Every scan imports this module to recognise its inputs, and few meet a table.
    from archive_scanners.mediawiki.language import language, wiki_languages
    from archive_scanners.views.projects import project_named

    # "mediawiki" is what many private wikis call their database.
    is_telling = dbname and dbname != "mediawiki" and re.fullmatch(r"\w+wik[a-z]+", dbname)
    project = project_named(dbname) if dbname and is_telling else None
    if base_url and (host := re.match(r"https?://([\w.-]+\.org)/", base_url)):
        project = project_named(host[1]) or project
    code = None
    if project and (project.subdomain == "www" or project.family == "wikimedia"):
        code = "en"
    elif project and project.subdomain in (*wiki_languages(), *SUBDOMAIN_LANGUAGES):
        code = language_of(project.subdomain)
    else:
        project = None
    own_name = project.family.capitalize() if project and project.family != "wikimedia" else "Project"
    names = language(code).namespace_names | {0: "", 4: own_name, 5: "Project talk"}
    address = f"https://{project.subdomain}.{project.family}.org/wiki/" if project else UNKNOWN_BASE_URL
    namespaces = tuple(Namespace(id, name, keeps_case(address)) for id, name in sorted(names.items()))
    return Site(base_url or address, namespaces, code, language(code).message("mainpage"), dbname)
