"""A web server on loopback that answers only those who hold a link."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from pixelide.models.errors import UsageError, quoted

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'; base-uri 'none'"
    ),
    # The token is in the address, so no other site may be told it.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _public_origin(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url.lower())
        if parts.scheme in ("http", "https") and parts.netloc and not (parts.query or parts.fragment):
            host = parts.netloc.removesuffix(":443" if parts.scheme == "https" else ":80")
            return f"{parts.scheme}://{host}"
    raise UsageError(f"{quoted(url)} is no address. Give one such as https://lab.example/record.")


@asynccontextmanager
async def serve_pages(
    routes: Iterable[web.AbstractRouteDef],
    admit: Callable[[str], bool],
    port: int = 0,
    public_url: str | None = None,
) -> AsyncIterator[str]:
    """Yields the address that a link is made from, by adding `TOKEN/`.

    Every route's path starts with `/{token}/`. `admit` says whether a token is good now.
    """
    public = _public_origin(public_url) if public_url else None

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Any port, since a forwarded one need not have our number.
        local = request.url.host in _LOOPBACK
        if not (local or (public and request.url.host == urlsplit(public).hostname)):
            raise web.HTTPForbidden(
                text="This address is not the server's. Behind a proxy, set --public-url."
            )
        origin = request.headers.get("Origin")
        if origin and origin not in (public, local and f"http://{request.host}"):
            raise web.HTTPForbidden(text="A page from another origin may not use this server.")
        token, slash, _ = request.path[1:].partition("/")
        if not (token.isascii() and admit(token)):
            raise web.HTTPForbidden(text="This link is wrong or was revoked. Ask for a new one.")
        if not slash:
            raise web.HTTPFound(f"{token}/")
        return await handler(request)

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)

    app = web.Application(middlewares=[guard])
    app.add_routes(routes)
    app.on_response_prepare.append(add_headers)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, "127.0.0.1", port).start()
        except (OSError, OverflowError) as error:
            raise UsageError(f"Cannot listen on port {port}: {error}. Choose another with --port.") from None
        yield f"{public_url.rstrip('/')}/" if public_url else f"http://127.0.0.1:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()
