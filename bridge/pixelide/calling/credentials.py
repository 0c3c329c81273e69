"""API keys, which come from the environment and go to the provider alone."""

import os
import re

from pixelide.models.agents import AgentSettings
from pixelide.models.errors import UsageError

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.I)
_SHORTEST_SECRET = 8


def api_key(settings: AgentSettings, usual: str | None = None) -> str | None:
    """The key in `api_key_env`, or else in the vendor's `usual` variable.

    A server at a `base_url` gets a key only if `api_key_env` names one: the vendor's is not meant for it.
    """
    name = settings.api_key_env or (None if settings.base_url else usual)
    if name is None:
        return "none" if settings.base_url else None  # The SDKs insist on some key.
    if not (key := os.environ.get(name, "").strip()):
        raise UsageError(f"The variable {name} is not set. Set it to the API key for {settings.model}.")
    return key


def without_secrets(text: str, settings: AgentSettings) -> str:
    """Providers and libraries quote keys in their errors, and errors are stored."""
    for name, value in os.environ.items():
        secret = value.strip()
        if secret and (
            name == settings.api_key_env or (_SECRET_NAME.search(name) and len(secret) >= _SHORTEST_SECRET)
        ):
            text = text.replace(secret, f"${name}")
    return text
