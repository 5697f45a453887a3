"""What the address of one of Wikimedia's wikis says of it, for the inputs that have no header as dumps do."""

import re

#: The subdomains that are not their language's code.
SUBDOMAIN_LANGUAGES = {
    "als": "gsw",
    "bat-smg": "sgs",
    "fiu-vro": "vro",
    "no": "nb",
    "roa-rup": "rup",
    "simple": "en",
    "zh-classical": "lzh",
    "zh-min-nan": "nan",
    "zh-yue": "yue",
}


def language_of(subdomain: str) -> str:
    return SUBDOMAIN_LANGUAGES.get(subdomain, subdomain)


def keeps_case(base_url: str) -> bool:
    """Whether the wiki's titles may start with a small letter."""
    return bool(re.match(r"https?://(?:[\w.-]+\.wiktionary|jbo\.(?:m\.)?wikipedia)\.org/", base_url))
