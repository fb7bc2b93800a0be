"""How requests leave this machine: certificates, proxies and headers from the environment."""

import os
from collections.abc import Callable, Mapping
from functools import cache
from ipaddress import ip_address
from ssl import SSLContext
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from draftjury.errors import InputError

if TYPE_CHECKING:
    from httpx2 import AsyncClient

_NEARBY_NAMES = (".localhost", ".local", ".docker.internal")
_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


def proxy_for(address: str) -> str | None:
    """The proxy that the environment names. Drafts for a nearby model must never travel through one."""
    from urllib.request import getproxies, proxy_bypass

    parts, proxies = urlsplit(address), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or _is_nearby(str(parts.hostname)) or proxy_bypass(parts.netloc):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not _is_usable(proxy):
        # The address is not repeated, as it may hold a password.
        raise InputError(
            f"The proxy for {address} cannot be used. Set {parts.scheme.upper()}_PROXY or ALL_PROXY to an "
            f"address that starts with one of {', '.join(_PROXY_SCHEMES)}; or add the host to NO_PROXY."
        )
    return proxy


def _is_nearby(host: str) -> bool:
    try:
        return ip_address(host).is_private
    except ValueError:
        return f".{host.rstrip('.')}".endswith(_NEARBY_NAMES)


def _is_usable(proxy: str) -> bool:
    try:
        parts = urlsplit(proxy)
        return parts.scheme in _PROXY_SCHEMES and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def http_client(proxy: str | None, direct: Callable[..., "AsyncClient"], **options: Any) -> "AsyncClient":
    """`direct` is an SDK's aiohttp client, which takes less CPU but cannot speak SOCKS."""
    import httpx2

    make = direct if proxy is None else httpx2.AsyncClient
    return make(verify=_tls(), proxy=proxy, trust_env=False, follow_redirects=False, **options)


@cache
def _tls() -> SSLContext:
    """The SDKs' default, made once: reading the certificates costs as much as twenty calls."""
    import httpx2

    return httpx2.create_ssl_context()


def custom_headers(
    variable: str, account: Mapping[str, str], omit: object, key: str | None
) -> dict[str, Any]:
    """Those that `account` lists in this variable. An SDK would send the process's own to any server."""
    headers = dict.fromkeys(_listed(os.environ, variable), omit) | _listed(account, variable)
    return headers | {name: f"Bearer {key}" for name in headers if key and name.lower() == "authorization"}


def _listed(env: Mapping[str, str], variable: str) -> dict[str, object]:
    lines = (line.partition(":") for line in env.get(variable, "").split("\n"))
    return {name.strip(): value.strip() for name, colon, value in lines if colon}
