"""Where a server is."""

import math
from dataclasses import dataclass, field
from numbers import Real

from ._arguments import flag, shown
from ._native import require_usable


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
        if not isinstance(self.token, str | None):
            raise ValueError("token must be one line of text")
        if not isinstance(self.retry_for, Real) or math.isnan(self.retry_for):
            raise TypeError(f"retry_for is {shown(self.retry_for)}, but must be a number of seconds")
        if not isinstance(self.ca_certificate, bytes | None):
            raise TypeError("ca_certificate must be the bytes of a PEM file")
        flag("insecure", self.insecure)
        require_usable(self)
