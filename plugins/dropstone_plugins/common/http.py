"""The HTTP client. Import this module late, and take `httpx` from it, so that httpx loads without its CLI."""

import ipaddress
import sys
from http.cookiejar import CookieJar
from urllib.request import getproxies, proxy_bypass

import anyio

from dropstone import Session

# httpx imports its command line, and so click, rich and pygments, unless that import fails.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

import httpx  # noqa: E402

__all__ = ["http_client", "httpx", "is_loopback", "new_client"]

KEEPALIVE_SECONDS = 90


def http_client(session: Session) -> httpx.AsyncClient:
    """The client that a session shares with its subagents. It closes with the session."""
    holder = session.root.state(_Holder)
    if holder.client is None:
        holder.client = new_client()
        session.root.tasks.start_soon(_close_when_cancelled, holder.client)
    return holder.client


def new_client() -> httpx.AsyncClient:
    """A client for use outside a session. It keeps no cookies and follows no redirects."""
    return httpx.AsyncClient(transport=_Routes(), cookies=_NoCookies(), headers={"user-agent": "dropstone"}, timeout=30)


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


class _NoCookies(CookieJar):
    def extract_cookies(self, response: object, request: object) -> None:
        """Keep none, and spare every response the search for them."""


class _Holder:
    client: httpx.AsyncClient | None = None


async def _close_when_cancelled(client: httpx.AsyncClient) -> None:
    try:
        await anyio.sleep_forever()
    finally:
        with anyio.CancelScope(shield=True):
            await client.aclose()


class _Routes(httpx.AsyncBaseTransport):
    """A pool for each scheme and proxy, made on first use: loading certificates is slow."""

    def __init__(self) -> None:
        self._pools: dict[tuple[bool, str | None], httpx.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        secure, proxy = route = request.url.scheme == "https", _proxy_for(request.url)
        if route not in self._pools:
            limits = httpx.Limits(max_keepalive_connections=20, keepalive_expiry=KEEPALIVE_SECONDS)
            try:  # A pool for plain HTTP never verifies anything, so it needs no certificates.
                self._pools[route] = httpx.AsyncHTTPTransport(verify=secure, proxy=proxy, limits=limits)
            except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
                problem = f"check the proxy variables and SSL_CERT_FILE ({error})"
                raise httpx.ProxyError(problem, request=request) from error
        return await self._pools[route].handle_async_request(request)

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()


def _proxy_for(url: httpx.URL) -> str | None:
    if is_loopback(url.host):
        return None
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
