"""Where callbacks may go. A server that called any URL would let its callers reach what only it can reach."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from tonle.errors import BadRequest, TonleError

if TYPE_CHECKING:
    from httpx import URL

_USUAL_PORTS = {"http": 80, "https": 443}
_LAST_PORT = 65535
_LONGEST_URL = 4000  # characters. A judgement: room for a signed URL
_LONGEST_SHOWN_HOST = 100  # characters. A judgement
_NAME = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*\.?")  # a host's, in ASCII. IPv4 addresses match too
_RULE = re.compile(
    r"(?P<subdomains>\*\.)?"
    r"(?P<host>\[[^]]+]|[^][:/@?#*\s]+)"  # [::1], 10.0.0.7 or hooks.example.org
    r"(?::(?P<port>\d{1,5}))?"
)


class Address(NamedTuple):
    host: str  # in ASCII and lower case
    port: int


class _Rule(NamedTuple):
    host: str
    port: int | None  # None is any
    is_for_subdomains: bool

    def allows(self, address: Address) -> bool:
        if self.port not in (None, address.port):
            return False
        if self.is_for_subdomains:
            return address.host.endswith(f".{self.host}") and bool(_NAME.fullmatch(address.host))
        return address.host == self.host


class AllowedHosts:
    def __init__(self, rules: Iterable[str] = ()) -> None:
        self._rules = [_parse_rule(rule.strip()) for rule in rules if rule.strip()]

    def checked(self, text: str) -> "URL":
        """The URL to send to, as the client that sends reads it. No error quotes more of it than its host and port."""
        url = parse_url(text)
        address = address_of(url)
        if not any(rule.allows(address) for rule in self._rules):
            host = address.host[:_LONGEST_SHOWN_HOST]
            raise BadRequest(
                f"This server may not send callbacks to {host}, port {address.port}. Leave `callback_url` out, or ask "
                "its operator to allow that host with --callback-host or TONLE_CALLBACK_HOST."
            )
        return url


def address_of(url: "URL") -> Address:
    """Where a request for the URL connects."""
    port = _USUAL_PORTS[url.scheme] if url.port is None else url.port
    return Address(url.raw_host.decode().lower(), port)


def parse_url(text: str) -> "URL":
    import httpx  # slow to import, and most servers send no callbacks

    refusal = BadRequest(
        f"`callback_url` must be an http or https URL of at most {_LONGEST_URL} characters, "
        "such as https://example.org/hook."
    )
    try:
        url = httpx.URL(text)
        is_usable = url.scheme in _USUAL_PORTS and url.host and 0 < address_of(url).port <= _LAST_PORT
    except (httpx.InvalidURL, UnicodeError):
        raise refusal from None
    if not is_usable or len(text) > _LONGEST_URL:
        raise refusal
    return url


def _parse_rule(text: str) -> _Rule:
    refusal = TonleError(
        f"--callback-host {text!r} is not a host. Give a name or an address with no scheme or path, such as "
        "hooks.example.org, *.example.org, 10.0.0.7:8080 or [::1]."
    )
    found = _RULE.fullmatch(text)
    if not found:
        raise refusal
    try:
        address = address_of(parse_url(f"http://{text.removeprefix('*.')}"))
    except BadRequest:
        raise refusal from None
    return _Rule(address.host, address.port if found["port"] else None, bool(found["subdomains"]))
