"""Query parameters that name a visitor or a campaign, and not a page."""

NOISE = frozenset(
    {
        *("jsessionid", "phpsessid", "sessionid", "session_id", "cfid", "cftoken", "oscsid", "zenid"),
        *(
            "fbclid",
            "gclid",
            "gclsrc",
            "dclid",
            "wbraid",
            "gbraid",
            "gad_source",
            "msclkid",
            "yclid",
            "twclid",
        ),
        *("ttclid", "igshid", "srsltid", "mc_cid", "mc_eid", "mkt_tok", "_ga", "_gl", "_hsenc", "_hsmi"),
        *("pk_campaign", "pk_kwd", "pk_source", "pk_medium", "pk_content", "wprov"),
    }
)
NOISE_PREFIXES = ("utm_", "mtm_", "aspsessionid")
#: Also a common name for a story's or section's number, so it goes only with a session's 32 hex digits.
SHORT_SESSION = "sid"


def is_noise(parameter: str) -> bool:
    name, _, value = parameter.lower().partition("=")
    is_session = name == SHORT_SESSION and len(value) == 32 and not value.strip("0123456789abcdef")
    return not parameter or is_session or name in NOISE or name.startswith(NOISE_PREFIXES)
