"""Which proxy, if any, the environment names for a URL."""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

from archive_indexer.errors import UsageError
from archive_scanners.web.urls.normalise import host_of


class Proxies:
    """Reads `http_proxy`, `https_proxy` and `no_proxy`. The lower-case name wins over the upper-case one."""

    def __init__(self, settings: Mapping[str, str] | None = None) -> None:
        found = getproxies_environment() if settings is None else settings
        self._proxies = {scheme: _checked(scheme, found[scheme]) for scheme in {"http", "https"} & set(found)}
        self._exceptions = found.get("no", "").lower().replace(",", " ").split()

    @property
    def settings(self) -> dict[str, str]:
        """What makes the same choices on another machine. Empty if there is no proxy."""
        return self._proxies and self._proxies | {"no": " ".join(self._exceptions)}

    def for_url(self, url: str) -> str | None:
        scheme = url.partition(":")[0]
        if not (proxy := self._proxies.get(scheme)):
            return None
        host = host_of(url)
        port = url.split("/", 3)[2][len(host) + 1 :] or ("443" if scheme == "https" else "80")
        return None if any(_covers(each, host, port) for each in self._exceptions) else proxy


def _checked(scheme: str, value: str) -> str:
    proxy = value.strip() if "://" in value else f"http://{value.strip()}"
    with suppress(ValueError):
        parts = urlsplit(proxy)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return proxy
    # The value is not shown, since it may hold a password.
    raise UsageError(f"{scheme}_proxy does not name an HTTP proxy. Set it to http://HOST:PORT, or unset it.")


def _covers(exception: str, host: str, port: str) -> bool:
    """An exception is `*`, a domain with its subdomains and maybe a port, an address or a network."""
    if exception == "*":
        return True
    if host[-1] in "0123456789]":
        with suppress(ValueError):
            return ip_address(host.strip("[]")) in ip_network(exception.strip("[]"), strict=False)
    suffix = "." + exception.lstrip("*.").rstrip(".")
    return f".{host}".endswith(suffix) or f".{host}:{port}".endswith(suffix)
