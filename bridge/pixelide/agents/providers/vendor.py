"""What the vendors' SDKs are made with."""

import os
from typing import Any

from pixelide.calling.credentials import api_key
from pixelide.models.agents import AgentSettings
from pixelide.models.errors import UsageError


def refuse_unrecorded(settings: AgentSettings, address: str) -> None:
    """`address` is a variable from which a client would take its server."""
    if not settings.base_url and os.environ.get(address):
        raise UsageError(
            f"{address} would send requests to a server that no trace records. "
            "Unset it, or give it as base_url, with api_key_env for its key."
        )


def client_arguments(settings: AgentSettings, vendor: str) -> dict[str, Any]:
    """`vendor` is how its environment variables begin."""
    refuse_unrecorded(settings, f"{vendor}_BASE_URL")
    key = api_key(settings, f"{vendor}_API_KEY")
    return {"api_key": key, "base_url": settings.base_url, "timeout": settings.timeout, "max_retries": 0}
