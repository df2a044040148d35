"""Where a server is. Kept apart from the client, which needs the optional grpcio."""

import ipaddress
import math
from dataclasses import dataclass, field
from numbers import Real
from urllib.parse import urlsplit

from ._arguments import flag, shown


@dataclass(frozen=True)
class Server:
    """A Yates server, for ``server=``. A plain URL does as well if nothing else is needed.

    Attributes:
        url: ``http://host:port``, ``https://host:port`` or ``host:port``.
        token: The bearer token, if the server wants one.
        ca_certificate: PEM certificates to trust for ``https``, in place of the usual roots.
        retry_for: Seconds to keep trying without a message.
        insecure: Send a token or a key without TLS beyond loopback, since a mesh or proxy encrypts the way.
    """

    url: str
    token: str | None = field(default=None, repr=False)
    ca_certificate: bytes | None = field(default=None, repr=False)
    retry_for: float = 30.0
    insecure: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.url, str):
            raise TypeError(f"server is {shown(self.url)}, but must be a URL or a yates.Server")
        if self.url.rpartition("://")[0] not in ("", "http", "https"):
            raise ValueError(f"server is {shown(self.url)}, but must start with http:// or https://")
        if self.token is not None and not (isinstance(self.token, str) and self.token.strip().isprintable()):
            raise ValueError("token must be one line of text")
        if not isinstance(self.retry_for, Real) or math.isnan(self.retry_for):
            raise TypeError(f"retry_for is {shown(self.retry_for)}, but must be a number of seconds")
        if self.ca_certificate is not None:
            if not isinstance(self.ca_certificate, bytes):
                raise TypeError("ca_certificate must be the bytes of a PEM file")
            if not self.url.startswith("https://"):
                raise ValueError(f"server is {shown(self.url)}, but ca_certificate needs https://")
        flag("insecure", self.insecure)
        self._require_private(has_key=False)

    @property
    def _is_on_loopback(self) -> bool:
        try:
            host = urlsplit("//" + self.url.rpartition("://")[2]).hostname or ""
            return host == "localhost" or ipaddress.ip_address(host).is_loopback
        except ValueError:
            return False

    def _require_private(self, has_key: bool) -> None:
        """Refuses a token or a key that somebody on the way could read."""
        is_private = self.url.startswith("https://") or self._is_on_loopback
        if (has_key or self.token) and not is_private and not self.insecure:
            raise ValueError(
                f"server is {shown(self.url)}, but {'secret rows need' if has_key else 'a token needs'} "
                "https:// unless it is on loopback: if a mesh or proxy encrypts the way, "
                "pass yates.Server(url, insecure=True)"
            )
