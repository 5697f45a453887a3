"""The server's socket."""

import errno
import socket
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any, Self

from archive_indexer.errors import UsageError
from archive_indexer.serve.addresses import is_loopback

BACKLOG = 1024
_REMEDIES = {
    errno.EADDRINUSE: "the port is already in use. Stop what uses it, or choose another with --port "
    "(0 takes a free one)",
    errno.EACCES: "permission denied. Choose a --port above 1023",
    errno.EADDRNOTAVAIL: "this machine has no such address. Choose another --host",
}


@dataclass(frozen=True)
class Endpoint:
    """`--host` and `--port`, resolved."""

    name: str
    family: socket.AddressFamily
    address: tuple[Any, ...]

    @classmethod
    def resolve(cls, host: str, port: int) -> Self:
        if not 0 <= port <= 65535:
            raise UsageError(f"--port takes a number from 0 to 65535, not {port}.")
        name = host.removeprefix("[").removesuffix("]").lower()
        try:
            found = socket.getaddrinfo(name, port, type=socket.SOCK_STREAM) if name.strip() else []
        except (OSError, ValueError):
            found = []
        if not found:
            raise UsageError(
                f"--host takes a name or address of this machine, such as 127.0.0.1 or ::1, not {host!r}."
            )
        # Of a name with both kinds of address, every client tries that of IPv4.
        family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        return cls(name, family, address)

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.address[0])

    @property
    def url_host(self) -> str:
        """How a browser on this machine reaches it."""
        if ip_address(self.address[0]).is_unspecified:
            return "[::1]" if self.family == socket.AF_INET6 else "127.0.0.1"
        return f"[{self.name}]" if ":" in self.name else self.name

    def listen(self) -> socket.socket:
        takes_both = self.address[0] == "::" and socket.has_dualstack_ipv6()
        try:
            return socket.create_server(
                self.address, family=self.family, backlog=BACKLOG, dualstack_ipv6=takes_both
            )
        except OSError as error:
            cause = _REMEDIES.get(error.errno or 0, f"{error.strerror}. Check --host and --port")
            raise UsageError(f"Cannot listen on port {self.address[1]} of {self.name}: {cause}.") from error
