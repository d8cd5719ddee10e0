"""Who may call: keys where there are any, and otherwise only this machine's own programs and Tonle's own page."""

import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from tonle.errors import Forbidden, TonleError, Unauthorized
from tonle.storage.keys import ANYONE, Key, Keys

WRONG_KEY = "The API key is wrong or has been revoked. Ask the server's operator for one."


@dataclass
class Access:
    keys: Keys
    no_auth: bool = False
    allowed_hosts: tuple[str, ...] = ()

    @property
    def needs_key(self) -> bool:
        return not self.no_auth and self.keys.exist()

    def check_listener(self, address: str) -> None:
        """Refuse to listen beyond this machine if anyone could then call."""
        if not (ipaddress.ip_address(address).is_loopback or self.no_auth or self.needs_key):
            raise TonleError(
                f"Listening on {address} would let anyone on the network in, since there are no API keys. Add one with "
                "`tonle keys add` (with the same --data), or give --no-auth if something else controls access."
            )

    def identify(self, secret: str | None) -> Key:
        """The key that a secret belongs to. Where none is needed, all callers share one."""
        if not self.needs_key:
            return ANYONE
        if not secret:
            raise Unauthorized("This server needs an API key. Send it as `Authorization: Bearer KEY`.")
        key = self.keys.find(secret)
        if not key:
            raise Unauthorized(WRONG_KEY)
        return key

    def check_origin(self, host: str, origin: str | None) -> None:
        """Refuse calls from other sites. Without keys, any page that a user visits could call through their browser."""
        if origin is not None and _host_of(origin).lower() != host.lower():
            raise Forbidden(
                "Pages from another origin cannot use a server that has no API keys. Add one: `tonle keys add`."
            )
        if not self._is_own_name(host):
            raise Forbidden(
                "Without API keys, this server does not answer to that name. Add a key, or give --allow-host."
            )

    def _is_own_name(self, host: str) -> bool:
        """Whether the host is one that no other site can have.

        A site can point its own domain at this server, and is then of the same origin. That takes a public domain.
        """
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        is_local_name = "." not in name or name.endswith(".localhost")
        return is_local_name or name in self.allowed_hosts or _is_ip_address(name)


def _host_of(origin: str) -> str:
    _, _, host = origin.partition("://")
    return host


def _is_ip_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
