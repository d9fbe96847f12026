"""Signing in to remote servers. A browser opens only when the user asks for it."""

import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urljoin, urlsplit

from mcp.client import oauth

from dropstone import Alert, App, ConfigError, DropstoneError, Session
from dropstone_plugins.bridges.mcp.settings import OAuthSettings, ServerSettings
from dropstone_plugins.common.folders import key_store, private_folder
from dropstone_plugins.common.processes import prepare_process

# A client that was registered by hand needs an address that is known in advance.
CALLBACK_PORT, CALLBACK_PATH = 19876, "/mcp/oauth/callback"


class _Steps(oauth.OAuthSteps):
    """Uses the configured client, if any. The SDK's own setting for one needs the issuer, which users rarely know."""

    def __init__(self, options: OAuthSettings) -> None:
        self._options = options

    async def discover(self, ctx: oauth.StepContext, /) -> oauth.Discovery:
        """A server of the 2025-03-26 revision publishes the metadata itself, and may name any issuer in it."""
        try:
            return await super().discover(ctx)
        except oauth.OAuthError as error:
            if error.reason != "issuer_mismatch":
                raise
            lenient = replace(ctx.settings, skip_issuer_metadata_validation=True)
            found = await super().discover(replace(ctx, settings=lenient))
            # This is where the metadata came from, not what it claims, so tokens stay bound to that origin.
            if found.authorization_server.issuer.rstrip("/") != urljoin(ctx.server_url, "/").rstrip("/"):
                raise
            return found

    async def get_client(
        self, ctx: oauth.StepContext, discovery: oauth.Discovery, scopes: Sequence[str], /
    ) -> oauth.RegisteredClient:
        if not (client_id := self._options.get("clientId")):
            return await super().get_client(ctx, discovery, scopes)
        issuer, secret = discovery.authorization_server.issuer, self._options.get("clientSecret") or None
        return oauth.RegisteredClient(issuer=issuer, client_id=client_id, client_secret=secret)


def credentials(app: App, server: ServerSettings) -> oauth.UserAuth | None:
    """What sends and refreshes the stored tokens; None if the server's settings leave no place for OAuth."""
    has_own = "authorization" in map(str.lower, server.headers) or "@" in urlsplit(server.url).netloc
    if server.type != "remote" or server.oauth is False or has_own:
        return None
    options = OAuthSettings() if server.oauth is True else server.oauth
    settings = oauth.ServerSettings(
        scopes=options.get("scope", "").split() or None,
        redirect_uri=(redirect := _fixed_redirect(options)),
        allow_fixed_redirect_uri=bool(redirect),
    )
    store = oauth.FileOAuthStore(private_folder(app, key_store(app).name, "mcp"), encryption_key=None)
    client = oauth.OAuthApp("Dropstone", store=store, server_settings={server.url: settings}, steps=_Steps(options))
    return client.auth(server.url, user_id="local")


async def sign_in(session: Session, name: str, server: ServerSettings, challenge: oauth.Challenge | None) -> None:
    async def open_url(url: str) -> None:
        await session.emit(Alert(f"Sign in to {name} in your browser. If none opens, go to {url}", "info"))
        await _open_browser(session, url)

    try:
        await oauth.authorize_in_browser(_required(session.app, name, server), challenge, open_url=open_url)
    except oauth.PreRegistrationRequiredError as error:
        raise DropstoneError(
            f"{error.issuer} does not register clients by itself. Register one there with the redirect URI "
            f"http://127.0.0.1:{CALLBACK_PORT}{CALLBACK_PATH}, and set mcp.{name}.oauth.clientId."
        ) from error
    except oauth.OAuthError as error:
        raise DropstoneError(f"Cannot sign in to {name}: {error}") from error


async def sign_out(app: App, name: str, server: ServerSettings) -> None:
    try:
        await _required(app, name, server).delete_tokens()
    except oauth.OAuthError as error:
        raise DropstoneError(f"Cannot sign out of {name}: {error}") from error


def _required(app: App, name: str, server: ServerSettings) -> oauth.UserAuth:
    try:
        auth = credentials(app, server)
    except (ValueError, OSError) as error:
        raise ConfigError(f"Cannot use OAuth with {name}: {error}") from error
    if auth is None:
        raise ConfigError(f'{name} does not use OAuth: it is local, has its own credentials, or sets "oauth": false.')
    return auth


def _fixed_redirect(options: OAuthSettings) -> str | None:
    if options.get("redirectUri"):
        return options["redirectUri"]
    port = options.get("callbackPort", CALLBACK_PORT if options.get("clientId") else None)
    return f"http://127.0.0.1:{port}{CALLBACK_PATH}" if port else None


async def _open_browser(session: Session, url: str) -> None:
    # Not `webbrowser`, which may take over the terminal and would pass on the providers' keys.
    opener = shlex.split(os.environ.get("BROWSER", "")) or ["open" if sys.platform == "darwin" else "xdg-open"]
    process, nowhere = await prepare_process(session, [*opener, url]), subprocess.DEVNULL
    with suppress(OSError):  # The user has the address. A browser that does open outlives Dropstone.
        subprocess.Popen(
            process.argv, env=process.env, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
        )
