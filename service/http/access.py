"""Who may call: keys where there are any, and otherwise only this machine's own programs and Tonle's own page."""

import ipaddress
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from tonle.errors import Forbidden, TonleError, Unauthorized
from tonle.storage.keys import ANYONE, Key, Keys


@dataclass
class Access:
    keys: Keys
    no_auth: bool = False
    allowed_hosts: tuple[str, ...] = ()

    @property
    def needs_key(self) -> bool:
        return not self.no_auth and self.keys.exist()

    def check_listener(self, address: str) -> None:
        if not (ipaddress.ip_address(address).is_loopback or self.no_auth or self.needs_key):
            raise TonleError(
                f"Listening on {address} would let anyone on the network in, since there are no API keys. Add one with "
                "`tonle keys add` (with the same --data), or give --no-auth if something else controls access."
            )

    def identify(self, secret: str | None) -> Key:
        if not self.needs_key:
            return ANYONE
        if not secret:
            raise Unauthorized("This server needs an API key. Send it as `Authorization: Bearer KEY`.")
        if not (key := self.keys.find(secret)):
            raise Unauthorized("The API key is wrong or has been revoked. Ask the server's operator for one.")
        return key

    def check_origin(self, host: str, origin: str | None) -> None:
        """Without keys, any web page that a user visits could otherwise call this server through their browser."""
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            raise Forbidden(
                "Pages from another origin cannot use a server that has no API keys. Add one: `tonle keys add`."
            )
        if not self._is_own_name(host):
            raise Forbidden(
                "Without API keys, this server does not answer to that name. Add a key, or give --allow-host."
            )

    def _is_own_name(self, host: str) -> bool:
        """A page whose domain is pointed at this server is of the same origin. That takes a domain."""
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return (
                "." not in name
                or name.endswith(".localhost")
                or name in self.allowed_hosts
                or bool(ipaddress.ip_address(name))
            )
        return False
