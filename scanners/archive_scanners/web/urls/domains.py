"""The domain under which a host was registered."""

from functools import cache

from publicsuffixlist import PublicSuffixList


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()


def registered_domains(hosts: list[str]) -> list[str | None]:
    """An address, a bare name such as localhost, or a public suffix itself is its own domain."""
    return [host if _is_address(host) else _suffixes().privatesuffix(host) or host for host in hosts]


def _is_address(host: str) -> bool:
    return host[-1:] in "]0123456789" and not host.rpartition(".")[2].strip("[]:0123456789abcdef")
