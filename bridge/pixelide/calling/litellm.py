"""Any model that LiteLLM reaches."""

import os
from functools import cache
from types import ModuleType
from typing import Any

from pixelide.calling.credentials import api_key, without_secrets
from pixelide.models.agents import AgentSettings
from pixelide.models.errors import UsageError, quoted

_TABLES = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
# These sign in with the machine's own login, whatever key they are given.
_OWN_LOGIN = ("vertex_ai", "bedrock", "sagemaker", "github_copilot", "chatgpt")
# They would send the key elsewhere, hide calls from the accounts, or make the trace's messages untrue.
_RESERVED = (
    *("model", "messages", "tools", "stream", "n", "api_base", "base_url", "custom_llm_provider"),
    *("timeout", "num_retries", "max_retries", "fallbacks"),
)


@cache
def quiet_litellm() -> ModuleType:
    """The package, set up to print nothing, to fetch nothing, and to leave `.env` files alone."""
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    os.environ.setdefault("LITELLM_LOG", "CRITICAL")
    for table in _TABLES:
        os.environ.setdefault(f"LITELLM_LOCAL_{table}", "True")
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    return litellm


def route(settings: AgentSettings) -> dict[str, Any]:
    """The arguments of LiteLLM's calls that say where they go, and with which key."""
    litellm, model = quiet_litellm(), settings.model or ""
    prefix, slash, _ = model.partition("/")
    if settings.base_url:
        if not (slash and prefix in litellm.provider_list):
            model = f"openai/{model}"
        elif prefix.startswith(_OWN_LOGIN):
            raise UsageError(
                f"{prefix} would send this machine's cloud login to base_url. Leave base_url out."
            )
        return {"model": model, "api_base": settings.base_url, "api_key": api_key(settings)}
    try:
        litellm.get_llm_provider(model)
    except litellm.BadRequestError:
        raise UsageError(
            f"LiteLLM knows no provider for {quoted(model)}. Put the provider first, as in "
            "gemini/gemini-2.5-pro, or give your server's base_url."
        ) from None
    if key := api_key(settings):
        return {"model": model, "api_key": key}
    # Other things that it calls missing have defaults, or come from a cloud's login.
    missing = [
        name for name in litellm.validate_environment(model)["missing_keys"] if name.endswith("API_KEY")
    ]
    if missing and not any(map(os.environ.get, missing)):
        raise UsageError(f"There is no API key for {model}. Set the variable {' or '.join(missing)}.")
    return {"model": model}


class LiteLLM:
    def __init__(self, settings: AgentSettings) -> None:
        if name := next((name for name in _RESERVED if name in settings.request), None):
            raise UsageError(f"The litellm agent decides {name!r} itself. Take it out of `request`.")
        self._settings = settings
        self._fixed = route(settings) | {"timeout": settings.timeout, "num_retries": 0, "max_retries": 0}

    async def send(self, request: dict[str, Any]) -> dict[str, Any]:
        litellm = quiet_litellm()
        try:
            response = await litellm.acompletion(**request | self._fixed)
        except litellm.UnsupportedParamsError as error:
            said = without_secrets(str(error), self._settings)[:300]
            raise UsageError(
                f"{self._settings.model} does not take these settings ({said}). Leave them out. "
                "For a model without function calls, use the json dialect."
            ) from None
        reply: dict[str, Any] = response.model_dump(mode="json", exclude_none=True, warnings=False)
        return reply

    async def close(self) -> None:
        """LiteLLM shares its connections between episodes."""
