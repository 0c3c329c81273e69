"""LiteLLM for an agent, whose trace must say which server played."""

from pixelide.agents.providers.vendor import refuse_unrecorded
from pixelide.calling.litellm import LiteLLM, quiet_litellm
from pixelide.models.agents import AgentSettings


class AgentLiteLLM(LiteLLM):
    def __init__(self, settings: AgentSettings) -> None:
        super().__init__(settings)
        if settings.base_url:
            return
        _, provider, *_ = quiet_litellm().get_llm_provider(settings.model or "")
        if provider in ("openai", "anthropic"):  # For others, such as Azure, a variable is the usual way.
            for name in ("BASE_URL", "API_BASE"):
                refuse_unrecorded(settings, f"{provider.upper()}_{name}")
