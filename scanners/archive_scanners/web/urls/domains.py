"""The domain under which a host was registered."""

from functools import cache

from publicsuffixlist import PublicSuffixList


@cache
def _suffixes(international: bool) -> PublicSuffixList:
    """Spelling every international suffix in ASCII triples the time to load the list."""
    return PublicSuffixList(accept_encoded_idn=international)


def registered_domains(hosts: list[str]) -> list[str | None]:
    """An address, a bare name such as localhost, or a public suffix itself is its own domain."""
    suffixes = _suffixes(any("xn--" in host for host in hosts))
    return [host if _is_address(host) else suffixes.privatesuffix(host) or host for host in hosts]


def _is_address(host: str) -> bool:
    return host[-1:] in "]0123456789" and not host.rpartition(".")[2].strip("[]:0123456789abcdef")
